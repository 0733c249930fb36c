import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import { type GateContext, testMatcher } from '../runtime/context.ts';
import { editsBetween } from '../runtime/line-edits.ts';
import { nameOf } from '../runtime/tally.ts';

const LONGEST_LINE = 500;
const TITLE = /^[^'"`]*(['"`])((?:\\.|(?!\1)[^\\])*)\1/;
const FUNCTION = /\b(?:def|fn|func|fun|function|void|Task) (\w+)|^\s*TEST\w*\(\w+, *(\w+)/;

/** The name of the test that a line would declare, in any language. */
function nameIn(whole: string): string {
  const line = whole.slice(0, LONGEST_LINE);
  const [, , title] = TITLE.exec(line) ?? [];
  const [, name, inMacro] = FUNCTION.exec(line) ?? [];
  return name ?? inMacro ?? title?.replace(/\\(.)/g, '$1') ?? '';
}

/** The lines whose blocks hold line `at`, by indentation. A title may stand alone under the line that opens its block. */
function openersOf(lines: string[], at: number, indent: number): string[] {
  const openers: string[] = [];
  let depth = indent;
  for (let above = at - 1; above >= 0 && depth > 0; above--) {
    const line = lines[above] ?? '';
    const own = line.search(/\S/);
    if (own < 0 || own >= depth || /^\s*[{)]/.test(line)) continue;
    depth = own;
    openers.push(line, ...(line.trimEnd().endsWith('(') ? lines.slice(above + 1, above + 2) : []));
  }
  return openers;
}

/** Those of `tests` that `tree` adds or edits. A test whose name no file spells is not among them. */
export async function writtenTests<T extends TestResult>(context: GateContext, tree: string, tests: T[]): Promise<T[]> {
  if (tests.length === 0) return [];
  const { repository, base } = context;
  const isTest = await testMatcher(context);
  const names = new Set<string>();
  for (const { path, status } of await repository.changes(base, tree)) {
    if (status === 'deleted' || !isTest(path)) continue;
    const lines = String((await repository.readFile(tree, path)) ?? '').split('\n');
    for (const { start, remove, insert } of await editsBetween(repository, tree, base, path)) {
      const written = lines.slice(start, start + remove);
      const first = [...written, ...insert.split('\n')].find((line) => line.trim()) ?? '';
      for (const line of [...written, ...openersOf(lines, start, first.search(/\S/))]) names.add(nameIn(line));
    }
  }
  names.delete('');
  return tests.filter((test) => names.has(nameOf(test)));
}
