import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { messageOf } from '../domain/problem.ts';
import { readStories, type Story, type StoryText, splitStoryFile } from '../domain/story/story.ts';
import { UsageError } from '../settings/usage-error.ts';

/** Past the limit of a Story, so that a huge file is refused without being read. */
const ENOUGH_BYTES = 512 * 1024;

export async function readStoryFile(path: string): Promise<StoryText> {
  const content = await text(createReadStream(path, { end: ENOUGH_BYTES })).catch((error: unknown) => {
    throw new UsageError(`Cannot read ${path} (${messageOf(error)}). Give the path of a Markdown file.`);
  });
  return splitStoryFile(content);
}

function describe({ id, title, items, dependsOn }: Story): string {
  const lines = items.map((item, index) => `  ${index + 1}. [${item.met ? 'x' : ' '}] ${item.text}`);
  const dependencies = dependsOn.length > 0 ? [`  Depends on ${dependsOn.join(', ')}`] : [];
  return [id ? `${id}: ${title}` : title, ...lines, ...dependencies].join('\n');
}

export async function showStory(path: string, asJson: boolean): Promise<string> {
  const { stories } = readStories(await readStoryFile(path));
  if (!asJson) return stories.map(describe).join('\n\n');
  const shown = stories.map(({ id, title, items, dependsOn }) => ({ id, title, items, dependsOn }));
  return JSON.stringify({ stories: shown }, null, 2);
}
