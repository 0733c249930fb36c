import { join } from 'node:path';
import { execa } from 'execa';
import { removeFolder } from '../../../src/workspace/checkout/folders.ts';
import { type WorkspaceFixture, workspaceFixture } from '../../../test/support/workspace.ts';
import { medians, millisecondsOf, type Pair, type Row, ratio } from '../row.ts';

/** Eight files to a folder, as in our own node_modules. */
const filling = (top: string, count: number, kilobytes: number): string => `
  mkdir -p $(seq -f '${top}/%g' ${count / 8})
  awk 'BEGIN { for (line = 0; line < ${kilobytes * 40}; line++) text = text sprintf("exports.value%04d = true;\\n", line)
    for (n = 0; n < ${count}; n++) { file = "${top}/" (int(n / 8) + 1) "/" n ".js"; print "// " n, text > file; close(file) } }'`;

// Our own sources have 3 KB on average, and our packages' files 16 KB.
const INSTALL = filling('node_modules', 30_000, 16);
const ORIGINAL = `
  git init -q -b main original; cd original; echo node_modules > .gitignore
  ${filling('src', 5000, 3)}
  ${INSTALL}
  git add .; git -c user.name=Bench -c user.email=bench@noreply.invalid commit -qm Start; git push -q "$0" main`;

async function measure(fixture: WorkspaceFixture): Promise<Pair> {
  const shell = (script: string) => execa('sh', ['-ec', script, fixture.remote], { cwd: fixture.dir });
  await shell(ORIGINAL);
  const base = String((await fixture.repository.fetch()).get('main'));
  const preparation = { setup: [{ run: INSTALL, cwd: '.' }] };
  let round = 0;

  /** Of a commit that is new each time, until a first command has found both kinds of file. */
  async function ours(): Promise<number> {
    const commit = await fixture.commit({ 'src/1/0.js': `// Round ${++round}\n` }, base);
    const opening = fixture.checkout(commit, { base, preparation });
    const ms = await millisecondsOf(async () => {
      const found = await (await opening).run(`grep 'Round ${round}' src/1/0.js && ls src/625 node_modules/3750`);
      if (found.exitCode !== 0) throw new Error(`The checkout is not whole: ${found.stderr}`);
    });
    await (await opening).close();
    return ms;
  }

  async function baseline(): Promise<number> {
    const ms = await millisecondsOf(() => shell('git clone -q original copy; cp -a original/node_modules copy'));
    await removeFolder(join(fixture.dir, 'copy'));
    return ms;
  }

  // The first checkout of a base runs `setup`, as the original has had it run.
  await ours();
  return medians({ ours, baseline });
}

export const row: Row = {
  name: 'checkout',
  async run() {
    const fixture = await workspaceFixture();
    const pair = await measure(fixture).finally(() => fixture.dispose());
    const raw = { ...pair, unit: 'ms', beside: '`git clone` and `cp -a`' };
    return [ratio('A checkout of 5,000 tracked and 30,000 ignored files', raw, { atMost: 0.05 })];
  },
};
