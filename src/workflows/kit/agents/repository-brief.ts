import type { Role } from '../../../agent/role.ts';
import { matcher } from '../../../domain/globs.ts';
import { mostHit } from '../../../domain/records/gotchas.ts';
import { type BaseCheck, type Baseline, standingOf } from '../../../gates/checks/baseline.ts';
import { type GateContext, projectAt } from '../../../gates/runtime/context.ts';
import { lessonsAt } from '../shipping/gotchas.ts';
import { RECORDS } from '../shipping/records.ts';
import { section } from './describe.ts';
import { guidesAt } from './guides.ts';
import { instructionsAt, MAX_INSTRUCTIONS_CHARS } from './instructions.ts';

const MAX_FILES = 300;
/** A role can search, so it needs only the layout. */
const MAX_FILES_IN_BRIEF = 50;
const MAX_GOTCHAS = 15;
const HOW_TO_CHECK =
  'Code runs these on every change. Do not run a whole test suite yourself, whatever the instructions say, unless your task is about it: narrow the command to the test files that concern you.';

/** Every path, or for a large repository, folders with their counts at the deepest level that fits. */
export function outline(paths: readonly string[], maxLines = MAX_FILES): string {
  if (paths.length <= maxLines) return paths.join('\n');
  const atDepth = (depth: number): string[] => {
    const counts = new Map<string, number>();
    for (const path of paths) {
      const parts = path.split('/');
      const place = parts.length > depth ? `${parts.slice(0, depth).join('/')}/` : path;
      counts.set(place, (counts.get(place) ?? 0) + 1);
    }
    return [...counts].map(([place, count]) => (place.endsWith('/') ? `${place} (${count} files)` : place));
  };
  return ([4, 3, 2].map(atDepth).find(({ length }) => length <= maxLines) ?? atDepth(1)).join('\n');
}

/** The defaults cover every language, and most say nothing about this repository. */
function globsInUse(globs: string[], paths: readonly string[]): string[] {
  const used = globs.filter((glob) => !glob.startsWith('!') && paths.some(matcher([glob])));
  return used.length > 0 ? [...used, ...globs.filter((glob) => glob.startsWith('!'))] : globs;
}

function alreadyFails(check: BaseCheck): string {
  if (standingOf(check) === 'slow') return `\n  ${check.why} Do not run it whole.`;
  if (standingOf(check) === 'dead') return `\n  It cannot run before any change. ${check.why}`;
  const fails = '\n  It already fails before any change, so the gate forbids only new failures.';
  if (check.failedNames) return `${fails} It fails on ${check.failedNames}.`;
  const { stdout, stderr } = check.evidence;
  const ends = [stdout, stderr].map((output) => output.trim()).filter(Boolean);
  return ends.length > 0 ? `${fails} From its output:\n${ends.join('\n').replace(/^/gm, '    ')}` : fails;
}

/** What saves a role its first calls. Instructions come from the base, never from the work under way. */
export async function repositoryBrief(
  gateContext: GateContext,
  role: Role,
  tree: string,
  failing: Baseline['checks'],
): Promise<string[]> {
  const { repository, base, instructedBy = base } = gateContext;
  const { checks, rules } = await projectAt(gateContext, tree);
  const paths = (await repository.listFiles(tree)).filter((path) => !path.startsWith(`${RECORDS}/`));
  const lessons = await lessonsAt(repository, instructedBy);
  const gotchas = mostHit(lessons.gotchas, MAX_GOTCHAS);
  const checkLines = checks.map(({ name, run, cwd }) => {
    const before = failing.find((check) => check.name === name);
    return `${name}: ${cwd === '.' ? '' : `cd ${cwd} && `}${run}${before ? alreadyFails(before) : ''}`;
  });
  const mindsTestPaths = role.writes === 'tests' || role.writes === 'code';
  return [
    section('files', outline(paths, MAX_FILES_IN_BRIEF), 4000),
    section('checks', checkLines.length > 0 ? [HOW_TO_CHECK, ...checkLines].join('\n') : 'None were found.'),
    section('test_paths', mindsTestPaths ? globsInUse(rules.testPaths, paths).join(' ') : ''),
    section('protected_paths', role.writes === 'nothing' ? '' : rules.protectedPaths.join(' ')),
    section('instructions', await instructionsAt(repository, instructedBy)),
    section('guides', await guidesAt(repository, instructedBy)),
    section('gotchas', gotchas.map(({ hash, event, action }) => `[${hash}] ${event}: ${action}`).join('\n')),
    section('memory', lessons.memory, MAX_INSTRUCTIONS_CHARS),
  ];
}
