import type { RunDetails } from '../adapters/web/data/details.ts';
import type { Stats } from '../adapters/web/data/stats.ts';
import type { Summary } from '../adapters/web/data/summary.ts';
import { type Entry, inputText, type Transcript } from '../adapters/web/data/transcript.ts';
import { ago, decimal, dollars, percent, SEALED, span } from '../adapters/web/data/words.ts';
import { cut, oneLine } from '../domain/text/text.ts';
import { counted } from '../gates/runtime/words.ts';
import type { Patch } from '../workflows/kit/agents/run-artifacts.ts';
import { blocks, cost, dotted } from '../workflows/kit/views/parts.ts';
import type { Proof } from '../workflows/sprint/proof/proof.ts';
import { GATE_WORDS, headline, itemsTitle, shownBy, wordsFor } from '../workflows/sprint/views/proof.ts';

/** Free text goes in the last column, whose width does not matter. */
function columns(rows: string[][]): string {
  const widths = rows[0]?.map((_, index) => rows.reduce((most, row) => Math.max(most, row[index]?.length ?? 0), 0));
  return rows
    .map((row) => row.map((cell, index) => cell.padEnd(widths?.[index] ?? 0)).join('  '))
    .map((line) => line.trimEnd())
    .join('\n');
}

const indented = (text: string): string => text.replace(/^(?=.)/gm, '  ');
const section = (title: string, rows: string[][]): string | false =>
  rows.length > 0 && `${title}\n${indented(columns(rows))}`;

export function listText({ total, runs }: { total: number; runs: Summary[] }, isApp = false): string {
  if (total === 0) return isApp ? 'The App has no runs yet.' : 'There are no local runs yet. --app lists the App’s.';
  const rows = runs.map(({ id, status, phase, tier = '–', usd, movedAt, repository, issue, command, task, title }) => {
    const story = `${repository}${issue ? `#${issue}` : ''}: ${cut(oneLine(`${command ?? ''} ${task ?? title}`), 60)}`;
    return [id, status, phase, tier, dollars(usd), ago(movedAt), story];
  });
  return blocks(
    columns([['RUN', 'STATUS', 'PHASE', 'TIER', 'COST', 'MOVED', 'STORY'], ...rows]),
    total > runs.length && `${total - runs.length} more have ended. --limit lists more.`,
  );
}

export function statsText({ runs, working, waiting, usd, tiers }: Stats): string {
  const rows = tiers.map(({ tier, sprints, passRate, helped, meanRounds, meanUsd }) => {
    return [tier, `${sprints}`, percent(passRate), `${helped}`, decimal(meanRounds), dollars(meanUsd)];
  });
  return blocks(
    dotted(counted(runs, 'run'), `${working} running`, `${waiting} waiting`, dollars(usd)),
    columns([['TIER', 'SPRINTS', 'PASS RATE', 'PASSED WITH HELP', 'MEAN ROUNDS', 'MEAN COST'], ...rows]),
  );
}

function claimsText(proof: Proof): string {
  const criteria = proof.criteria.flatMap(({ id, status, says, evidence }) => [
    [id, wordsFor(status), oneLine(says)],
    ...evidence.map((seen) => ['', '', seen]),
  ]);
  const items = proof.items.map((item) => [`${oneLine(item.text)} (${shownBy(item, proof)})`]);
  return blocks(headline(proof), section('Criteria', criteria), section(itemsTitle(proof), items));
}

export function runText(run: RunDetails & { changes: Patch['files'] }, command: string): string {
  const phases = run.phases.map(({ phase, visit, ms, isCurrent, verdict = '' }) => {
    const forks = run.forks
      .filter((fork) => fork.visit === visit)
      .map(({ key, usage }) => `${key} (${counted(usage.calls, 'turn')}, ${dollars(usage.usd)})`);
    return [phase, isCurrent ? run.status : verdict, ms > 0 ? span(ms) : '', forks.join(', ')];
  });
  const { proof } = run;
  const gates = proof.gates.map(({ gate, status, sealed, summary }) => {
    return [gate, GATE_WORDS[status], sealed ? SEALED : oneLine(summary)];
  });
  const changes = run.changes.map(({ path, added, removed }) => [`+${added}`, `-${removed}`, oneLine(path)]);
  const state = dotted(run.status, run.outcome, run.tier, span(run.workedMs), cost(run.usage));
  return blocks(
    `== ${run.id}, ${run.name}: ${oneLine(run.title)}\n${dotted(state, run.branch, run.pullRequest?.url)}`,
    run.activity && `${run.activity.text} (for ${span(run.activity.ms)})`,
    run.asking && `${run.asking.title}\n${indented(run.asking.text)}`,
    section('Phases', phases),
    'status' in proof && claimsText(proof),
    section(
      'Not proved',
      proof.notProved.map((doubt) => [oneLine(doubt)]),
    ),
    section('Gates', gates),
    section('Changes', changes),
    run.forks.length > 0 && `For a transcript: ${command} ${run.id} ${run.forks.at(-1)?.key}`,
  );
}

function entryText(entry: Entry): string {
  if (entry.kind !== 'call') return `${entry.kind}:\n${indented(entry.text)}`;
  const result = entry.output && `${entry.isError ? 'error' : 'result'}:\n${indented(entry.output)}`;
  return [`${entry.tool}:`, indented(inputText(entry)), result].filter(Boolean).join('\n');
}

export const transcriptText = ({ role, model, usage, isSealed, brief, turns }: Transcript): string =>
  blocks(
    dotted(role, model ?? 'the transcript has expired', counted(usage.calls, 'turn'), cost(usage)),
    isSealed && SEALED,
    brief && `== Brief\n${indented(brief)}`,
    ...turns.map(({ number, entries }) => [`== Turn ${number}`, ...entries.map(entryText)].join('\n')),
  );
