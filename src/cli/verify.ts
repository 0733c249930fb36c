import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { CONFIG_PATH, parseConfig } from '../domain/config/config.ts';
import { Problem } from '../domain/problem.ts';
import { proofAt, requireProvedHead } from '../gates/proof/find.ts';
import { digestOf, inTodaysForm, type Proof as RecordedProof } from '../gates/proof/record.ts';
import type { GateResult } from '../gates/proof/results.ts';
import { replay } from '../gates/proof/verify.ts';
import { gatesProof, type Proof } from '../workflows/sprint/proof/proof.ts';
import { GATE_WORDS } from '../workflows/sprint/views/proof.ts';
import { removeFolder } from '../workspace/checkout/folders.ts';
import { cloneAround } from '../workspace/git/clone-kinds.ts';
import { Repository } from '../workspace/git/repository.ts';
import type { SandboxSettings } from '../workspace/sandbox/settings.ts';
import { createWorkspace } from '../workspace/workspace.ts';

export interface VerifyOptions {
  cwd: string;
  dataDir: string;
  sandbox: SandboxSettings;
  /** Such as `S-0001`. Unset: the record that was written last. */
  sprint?: string;
  signal?: AbortSignal;
  print(line: string): void;
  onVerified?(proof: RecordedProof): void;
}

/** The record and the output come from the branch, which must not steer a terminal or GitHub Actions. */
const harmless = (line: string): string =>
  stripVTControlCharacters(line)
    .replace(/\p{Cc}/gu, ' ')
    .replace(/^(\s*:):|(#)#(?=\[)/g, '$1$2 ');

async function rootOf(cwd: string): Promise<string> {
  const root = await cloneAround(cwd);
  if (!root) throw new Problem(`${cwd} is not in a git checkout. Run this in a checkout of the pull request.`);
  return root;
}

function report({ gate, passed, summary, evidence, notProved, status }: Proof['gates'][number]): string[] {
  const output = passed ? [] : evidence.slice(-1).flatMap(({ stdout, stderr }) => `${stdout}\n${stderr}`.split('\n'));
  return [
    `${GATE_WORDS[status]}  ${gate}: ${summary}`,
    ...output.filter((line) => harmless(line).trim()).map((line) => `      | ${line}`),
    ...notProved.map((sentence) => `      Not proved: ${sentence}`),
  ];
}

async function replayHead(repository: Repository, options: VerifyOptions): Promise<GateResult[]> {
  const { dataDir, sandbox, sprint, signal, print } = options;
  await repository.fetch();
  const head = await repository.resolve('origin/HEAD');
  if (!head) throw new Problem('This repository has no commit yet. Check out the pull request.');
  const { path, proof } = await proofAt(repository, head, sprint);
  print(`Verifying ${path} on commit ${head}. Uncommitted changes are not looked at.`);
  print(`Digest: ${digestOf(proof)} (the Sprintwright Check Run must show the same)`);
  await requireProvedHead(repository, head, proof);

  const config = parseConfig(await repository.readText(proof.base, CONFIG_PATH));
  const workspace = createWorkspace({ repository, dataDir, settings: sandbox });
  if (!workspace.sandboxed) print('The commands run without a sandbox.');
  const onCommand = (command: string): void => print(`$ ${command}`);
  const results = await replay({ repository, workspace, config, base: proof.base, signal, onCommand }, proof);
  if (results.every(({ passed }) => passed)) options.onVerified?.(inTodaysForm(proof));
  return results;
}

/** Replays the proof of the checkout's `HEAD` in a mirror of its own, so the checkout is only read. */
export async function verify(options: VerifyOptions): Promise<boolean> {
  const print = (text: string): void => {
    for (const line of text.split('\n')) options.print(harmless(line));
  };
  await mkdir(options.dataDir, { recursive: true, mode: 0o700 });
  const dataDir = await mkdtemp(join(options.dataDir, 'verify-'));
  try {
    const repository = await Repository.open(join(dataDir, 'mirror.git'), { url: await rootOf(options.cwd) });
    const results = await replayHead(repository, { ...options, dataDir, print });
    for (const line of gatesProof({ gates: results }).gates.flatMap(report)) print(line);
    const holds = results.every(({ passed }) => passed);
    print(holds ? 'Verified: every gate holds on this commit.' : 'Not verified: a gate does not hold.');
    return holds;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    print(`Not verified: ${error.message}`);
    return false;
  } finally {
    await removeFolder(dataDir);
  }
}
