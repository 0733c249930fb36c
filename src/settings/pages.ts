import { z } from 'zod';
import { address, list } from './variable-kinds.ts';

export const PageVariables = z.object({
  SPRINTWRIGHT_PUBLIC_URL: address.optional(),
  GITHUB_CLIENT_ID: z.string().optional(),
  GITHUB_CLIENT_SECRET: z.string().optional(),
  SPRINTWRIGHT_OPERATORS: list.transform((logins) => logins.map((login) => login.replace(/^@/, ''))).optional(),
});
