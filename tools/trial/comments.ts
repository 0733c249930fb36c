// Has your model sort the comments of comments.json, and prints those that it takes wrongly.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { wordsOf } from '../../src/domain/commands/words.ts';
import { parseConfig } from '../../src/domain/config/config.ts';
import { shutdownSignal } from '../../src/server/signals.ts';
import { readLocalEnvironment, servicesOf } from '../../src/settings/settings.ts';
import { choicesIn, type Situation } from '../../src/workflows/sorting/choices.ts';
import { sortMessage } from '../../src/workflows/sorting/sort.ts';

interface Cases {
  situations: Record<string, Omit<Situation, 'isAddressed'> & { title: string }>;
  comments: { in: string; text: string; after?: string; afterUs?: string; taken: string[] }[];
}

const { situations, comments }: Cases = JSON.parse(await readFile(new URL('comments.json', import.meta.url), 'utf8'));
const folder = await mkdtemp(join(tmpdir(), 'comments-'));
const context = {
  ...servicesOf(readLocalEnvironment()),
  ...{ store: new FileStore(folder), config: parseConfig(undefined), group: 'trial', signal: shutdownSignal() },
};

const results = { right: 0, sortedByModel: 0, startedUnasked: 0 };
try {
  for (const [index, { text, after, afterUs, taken, ...comment }] of comments.entries()) {
    const { title, ...standing } = situations[comment.in];
    const { whole, mention } = wordsOf(text, 'app');
    const situation = { ...standing, isAddressed: mention !== undefined };
    const earlier = [
      ...(after ? [{ author: 'maintainer-b', body: after }] : []),
      ...(afterUs ? [{ author: 'We', body: afterUs }] : []),
    ];
    const message = { id: `${index}`, author: 'maintainer-a', text: whole, situation, slug: 'app', title, earlier };
    const needsModel = choicesIn(situation).length > 0;
    const choice = needsModel ? await sortMessage(context, message) : 'not-for-us';
    if (choice instanceof Error) throw choice;
    results.sortedByModel += Number(needsModel);
    if (taken.includes(choice)) results.right += 1;
    else console.log(`${JSON.stringify(text)} was taken as ${choice}, and not as ${taken.join(' or ')}`);
    if (taken.includes('not-for-us') && choice !== 'not-for-us') results.startedUnasked += 1;
  }
} finally {
  await rm(folder, { recursive: true });
}
console.log(
  `${results.right} of ${comments.length} were taken rightly, and ${results.sortedByModel} needed the model. ${results.startedUnasked} that were not for us were acted on.`,
);
