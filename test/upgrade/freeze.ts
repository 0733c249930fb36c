import { FORMATS, freeze } from './schemas.ts';

for (const fault of freeze(FORMATS)) {
  console.error(`${fault}\n`);
  process.exitCode = 1;
}
