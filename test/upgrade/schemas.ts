import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { Checkup } from '../../src/adapters/github/inbound/checkup.ts';
import { Event } from '../../src/adapters/github/inbound/events.ts';
import { Sorted } from '../../src/adapters/github/inbound/plain.ts';
import { Memory } from '../../src/adapters/github/publish/publisher.ts';
import { Pulls } from '../../src/adapters/github/registry.ts';
import { Origin } from '../../src/adapters/github/repo-ref.ts';
import { Edits } from '../../src/adapters/github/source.ts';
import { Origin as LocalOrigin } from '../../src/adapters/local/host.ts';
import { PublishJob, WorkJob } from '../../src/adapters/redis/queues.ts';
import { Summary } from '../../src/adapters/web/data/summary.ts';
import { SignedOut } from '../../src/adapters/web/signed-out.ts';
import { Outcome } from '../../src/agent/journal.ts';
import { Opening, Reply } from '../../src/agent/model/model.ts';
import { Command } from '../../src/domain/commands/commands.ts';
import { Usage } from '../../src/domain/usage.ts';
import { Run } from '../../src/engine/run.ts';
import { versionOf } from '../../src/engine/workflow.ts';
import { ProofRecord } from '../../src/gates/proof/record.ts';
import { WORKFLOWS } from '../../src/workflows/all.ts';
import { Kept as KeptCrucible } from '../../src/workflows/crucible/memory.ts';
import { Output, Patch } from '../../src/workflows/kit/agents/run-artifacts.ts';
import { AllKept } from '../../src/workflows/kit/environment/kept.ts';
import { AllKeptRuns } from '../../src/workflows/kit/environment/kept-runs.ts';
import { Day } from '../../src/workflows/kit/limits/daily-spend.ts';
import { Signal } from '../../src/workflows/kit/messages.ts';
import { Ledger } from '../../src/workflows/kit/shipping/ids.ts';
import { Holder } from '../../src/workflows/kit/turn.ts';
import { KeptTests } from '../../src/workflows/prove/kept-tests.ts';
import { Kept as KeptTicket } from '../../src/workflows/sprint/kept-ticket.ts';
import { linesOf, linesOfWorkflow } from './schema-lines.ts';

export const COMMAND = '`npx tsx test/upgrade/freeze.ts`';
export const FOLDER = join(import.meta.dirname, 'schemas');

/** Every stored object that carries no version: what is around a run's state, blobs, documents and jobs. */
const STORE = {
  run: Run,
  'run-origin': Origin,
  'run-local-origin': LocalOrigin,
  'run-message': z.union([Command, Signal]),
  'run-tally': Usage,
  'fork-opening': Opening,
  'fork-reply': Reply,
  'fork-outcome': Outcome,
  patch: Patch,
  output: Output,
  checkup: Checkup,
  crucible: KeptCrucible,
  edits: Edits,
  environment: AllKept,
  suite: AllKeptRuns,
  ids: Ledger,
  kept: KeptTicket,
  published: Memory,
  sorted: Sorted,
  pulls: Pulls,
  'signed-out': SignedOut,
  spend: Day,
  summary: Summary,
  tests: KeptTests,
  turn: Holder,
  'event-job': Event,
  'publish-job': PublishJob,
  'work-job': WorkJob,
};
const STORE_VERSION = 2;

export interface Format {
  name: string;
  version: number;
  lines: string[];
  /** How it gets its next version. */
  cure: string;
}

const proof = linesOf({ proof: ProofRecord });
const proofVersions = proof.flatMap((line) => /^proof(?:<.*>)?\.version\??: (.*)/.exec(line)?.[1].split(' | ') ?? []);

export const FORMATS: Format[] = [
  ...WORKFLOWS.map((workflow) => ({
    name: workflow.name,
    version: versionOf(workflow),
    lines: linesOfWorkflow(workflow),
    cure: 'Append a migration to the workflow’s `migrations`, which raises its version',
  })),
  {
    name: 'proof',
    version: Math.max(...proofVersions.map(Number)),
    lines: proof,
    cure: 'Give new proofs the next `version`, and keep reading the earlier ones',
  },
  {
    name: 'store',
    version: STORE_VERSION,
    lines: linesOf(STORE),
    cure: 'Raise STORE_VERSION in test/upgrade/schemas.ts',
  },
];

const fileOf = ({ name, version }: Pick<Format, 'name' | 'version'>): string => `${name}-v${version}.txt`;
const read = (path: string): string[] | undefined =>
  existsSync(path) ? readFileSync(path, 'utf8').trimEnd().split('\n') : undefined;

export const releasedLines = (format: Pick<Format, 'name' | 'version'>, folder = FOLDER): string[] | undefined =>
  read(join(folder, 'released', fileOf(format)));

/** What to do about a format that differs from the snapshot of its version. */
export function faultOf(format: Format, folder = FOLDER): string | undefined {
  const released = releasedLines(format, folder);
  const frozen = released ?? read(join(folder, 'unreleased', fileOf(format)));
  const title = `Version ${format.version} of \`${format.name}\``;
  if (!frozen) return `${title} has no snapshot. Run ${COMMAND}.`;
  const changes = [
    ...frozen.filter((line) => !format.lines.includes(line)).map((line) => `- ${line}`),
    ...format.lines.filter((line) => !frozen.includes(line)).map((line) => `+ ${line}`),
  ];
  if (changes.length === 0) return undefined;
  const advice = released
    ? `is released, and cannot change. ${format.cure}, and then run ${COMMAND}.`
    : `has changed. It is not released yet: see that what earlier versions stored still opens, and run ${COMMAND}.`;
  return [`${title} ${advice}`, ...changes].join('\n');
}

/** Writes the snapshots of the versions that are not released, and returns the faults of the others. */
export function freeze(formats: Format[], folder = FOLDER): string[] {
  const unreleased = join(folder, 'unreleased');
  mkdirSync(unreleased, { recursive: true });
  for (const file of readdirSync(unreleased)) rmSync(join(unreleased, file));
  for (const format of formats.filter((each) => !releasedLines(each, folder))) {
    writeFileSync(join(unreleased, fileOf(format)), `${format.lines.join('\n')}\n`);
  }
  return formats.flatMap((format) => faultOf(format, folder) ?? []);
}
