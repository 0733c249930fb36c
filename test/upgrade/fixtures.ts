import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Run } from '../../src/engine/run.ts';
import { versionOf, type Workflow } from '../../src/engine/workflow.ts';
import { WORKFLOWS } from '../../src/workflows/all.ts';
import { sprintWorkflow } from '../../src/workflows/sprint/definition.ts';
import { releasedLines } from './schemas.ts';

const FOLDER = join(import.meta.dirname, 'fixtures');

/** All that a worker would find of one issue: in Redis, and on GitHub. Bytes are in base64. */
export const Fixture = z.object({
  /** The run that is in the fixture's phase. */
  run: z.string(),
  origin: z.object({ installation: z.int(), id: z.int(), repo: z.string(), cloneUrl: z.string() }),
  /** By their keys in Redis, since those are part of the format. */
  documents: z.record(z.string(), z.unknown()),
  blobs: z.record(z.string(), z.record(z.string(), z.string())),
  bundle: z.string(),
  issues: z.array(
    z.object({ title: z.string(), body: z.string(), state: z.enum(['open', 'closed']), author: z.string().optional() }),
  ),
  pulls: z.array(
    z.object({
      title: z.string(),
      body: z.string(),
      head: z.string(),
      mergeCommit: z.string().nullable(),
      reviews: z
        .array(z.object({ author: z.string(), state: z.string(), body: z.string(), commit: z.string() }))
        .default([]),
    }),
  ),
});
export type Fixture = z.infer<typeof Fixture>;

export const runsIn = (documents: Fixture['documents']): Run[] =>
  Object.entries(documents).flatMap(([key, run]) => (key.includes(':run/') ? [run as Run] : []));

export const nameOf = (workflow: Workflow, phase: string): string =>
  `${workflow.name}-v${versionOf(workflow)}/${phase}`;
export const pathOf = (name: string): string => join(FOLDER, `${name}.generated.json`);

/** The sprint's fixtures stand for the phases of the same names, and two for the `question` that the others share. */
function needsFixture({ name }: Workflow, phase: string): boolean {
  if (name === 'story' || name === 'sprint') return true;
  if (name === 'setup') return ['prepare', 'ship', 'open-pull'].includes(phase);
  if (phase === 'question') return name === 'chain' || name === 'crucible';
  return !(phase in sprintWorkflow.phases) || (name === 'chain' && phase === 'implement');
}

/** Those of every version so far. */
export const storedNames = (): string[] =>
  readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .flatMap((path) => /(.*)\.generated\.json$/.exec(path)?.[1] ?? [])
    .toSorted();

export const load = (name: string): Fixture => Fixture.parse(JSON.parse(readFileSync(pathOf(name), 'utf8')));

/** The fixtures that a release of this version needs. */
const NEEDED = WORKFLOWS.flatMap((workflow) =>
  Object.entries(workflow.phases)
    .filter(([phase, { kind }]) => kind !== 'end' && needsFixture(workflow, phase))
    .map(([phase]) => nameOf(workflow, phase)),
);

/** Until a version is released its form still moves, so a phase's fixture of an earlier version will do. */
export function missingNames(): string[] {
  const stored = storedNames();
  const inAnyVersion = (name: string): string => name.replace(/-v\d+\//, '/');
  return NEEDED.filter((name) => {
    const [, workflow, version] = /(.*)-v(\d+)\//.exec(name);
    return releasedLines({ name: workflow, version: Number(version) })
      ? !stored.includes(name)
      : !stored.map(inAnyVersion).includes(inAnyVersion(name));
  });
}
