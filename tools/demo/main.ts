import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../src/domain/problem.ts';
import { shutdownSignal } from '../../src/server/signals.ts';
import { ESCALATED_LABEL } from '../../src/workflows/view.ts';
import { removeFolder } from '../../src/workspace/checkout/folders.ts';
import { type Stage, startStage } from '../../test/support/stage.ts';
import { followComments, narrated } from './commentary.ts';
import { FILES, ISSUE } from './sample.ts';
import { SCRIPT } from './script.ts';
import { box, linesOf, say } from './terminal.ts';

const PATIENCE_MS = 600_000;

async function play({ github, model }: Stage): Promise<void> {
  const repository = github.createRepository({ name: 'timesheet', files: FILES });
  model.script('', narrated(SCRIPT));
  const issue = await repository.openIssue(ISSUE);
  box(`${repository.fullName} #${issue.number}: ${ISSUE.title}`, linesOf(ISSUE.body));
  say('A maintainer adds the label `generate`.');
  await issue.label('generate');

  const showComments = followComments(issue);
  const pull = await github.until(() => {
    showComments();
    if (issue.labelNamed(ESCALATED_LABEL)) throw new Error('The sprint got stuck. The comment above says why.');
    return repository.pulls.find(({ number }) => issue.comments.some(({ body }) => body.includes(`#${number}`)));
  }, PATIENCE_MS);

  const diff = repository.git.lines(['diff', '--unified=1', pull.baseSha, pull.headSha, '--', 'src']);
  box(`The change to the code, on ${pull.head}`, diff.slice(2));
  box(`Pull request #${pull.number}: ${pull.title}`, linesOf(pull.body ?? ''));
  say('The model was scripted, so its words and its cost are made up. Every gate above really ran.', 'bold');
}

say('Sprintwright demo', 'bold');
say(
  'The model is scripted and GitHub is a local stand-in, so this needs no account or key. ' +
    'The App, its Redis, the sandbox, git and the test runner are real.',
);

const interrupted = once(shutdownSignal(), 'abort');
// All that the demo writes goes into one folder, so that it can be removed whenever Ctrl-C comes.
const folder = await mkdtemp(join(tmpdir(), 'demo-'));
process.env.TMPDIR = folder;
const starting = startStage({ SPRINTWRIGHT_SANDBOX: process.env.SPRINTWRIGHT_SANDBOX });
try {
  process.exitCode = await Promise.race([starting.then(play).then(() => 0), interrupted.then(() => 130)]);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
} finally {
  await (await starting.catch(() => undefined))?.close();
  await removeFolder(folder);
  process.exit();
}
