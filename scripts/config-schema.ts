import { z } from 'zod';
import { Config } from '../src/domain/config/config.ts';

/** What editors are given as `sprintwright.schema.json`. */
export const configJsonSchema = (): object => ({
  ...z.toJSONSchema(Config, { io: 'input', target: 'draft-7' }),
  title: 'Sprintwright configuration',
});
