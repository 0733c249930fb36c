import { writeFileSync } from 'node:fs';
import { execaSync } from 'execa';
import { configJsonSchema } from './config-schema.ts';

const file = new URL('../sprintwright.schema.json', import.meta.url);
writeFileSync(file, JSON.stringify(configJsonSchema(), null, 2));
execaSync('biome', ['format', '--write', 'sprintwright.schema.json'], { cwd: new URL('.', file), preferLocal: true });
