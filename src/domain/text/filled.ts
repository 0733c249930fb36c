import { z } from 'zod';

/** Text that says something. */
export const filled = z.string().trim().min(1);
