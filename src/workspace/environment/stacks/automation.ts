import type { Folder } from './stack.ts';

export const WORKFLOWS = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const TASKS = /^(\.pre-commit-config\.yaml|Makefile|[jJ]ustfile|tox\.ini|scripts\/(check|lint|format)(\.sh)?)$/;

/** Whether a workflow, hook or task names a tool, outside comments. It shows use, and says nothing of how. */
export async function mentions(folder: Folder, pattern: RegExp, places = [WORKFLOWS, TASKS]): Promise<boolean> {
  const paths = folder.paths.filter((path) => places.some((place) => place.test(path)));
  const texts = await Promise.all(paths.map(folder.read));
  return texts.some((text = '') => pattern.test(text.replace(/(^|\s)#.*/g, '').replace(/[ \t]+/g, ' ')));
}
