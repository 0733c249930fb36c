import { readdir } from 'node:fs/promises';
import { Command } from 'commander';
import build from '../../test/support/build.ts';
import type { Result, Row } from './row.ts';
import { closeClusters } from './sprint.ts';
import { tableOf } from './table.ts';

/** In the order of their files' names, which start with their place in the table. */
async function findRows(): Promise<Row[]> {
  const folder = new URL('rows/', import.meta.url);
  const files = (await readdir(folder)).sort();
  return Promise.all(files.map(async (file) => (await import(new URL(file, folder).href)).row));
}

/** A row that breaks does not cost the others their figures. */
async function measure(rows: Row[]): Promise<Result[]> {
  const results: Result[] = [];
  for (const row of rows) {
    const began = Date.now();
    try {
      results.push(...(await row.run()));
      console.error(`${row.name}: measured in ${Math.round((Date.now() - began) / 1000)} s`);
    } catch (error) {
      console.error(`${row.name}: could not be measured`, error);
      process.exitCode = 1;
    }
  }
  return results;
}

const rows = await findRows();
const command = new Command('npm run bench --').description(
  'Measures what Sprintwright adds to the model and the tests',
);
await command
  .addArgument(command.createArgument('[rows...]', 'by default all').choices(rows.map(({ name }) => name)))
  .option('--json', 'print [{measure, value, limit, holds}] instead of the table')
  .action(async (names: string[], { json }: { json?: boolean }) => {
    const removeBuild = await build();
    const leave = () => Promise.all([closeClusters(), removeBuild()]).finally(() => process.exit(1));
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, leave);
    const results = await measure(rows.filter(({ name }) => names.length === 0 || names.includes(name)));
    await removeBuild();
    const plain = results.map(({ measure, value, limit, holds }) => ({ measure, value, limit, holds }));
    console.log(json ? JSON.stringify(plain, null, 2) : tableOf(results));
  })
  .parseAsync();
