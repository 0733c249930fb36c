import { posix } from 'node:path';
import { quoted } from '../stacks/kit/shell.ts';
import type { CheckKind, Files, Invocation } from '../stacks/stack.ts';
import { readAction } from './actions.ts';
import { type Behind, folderEntered, folderOf, isFolder } from './behind.ts';
import { effectOf } from './effects.ts';
import { unknown, unknownsIn } from './expressions.ts';
import { comparesFiles, hintOf, kindOf, kindOfName, rewrites, suiteOf } from './kinds.ts';
import { type CheckOutcome, mainCause, type Outcome, refusal } from './outcome.ts';
import { PUBLISHES } from './refusals.ts';
import { mentions, render, within } from './render.ts';
import type { ResolvedStep } from './resolve.ts';
import { type Statement, statementsOf, wordsOf } from './statements.ts';
import { programTool } from './tools.ts';

const MAX_SCRIPT = 16 * 1024;
const MAX_STATEMENTS = 100;

/** What a job's steps leave for the later ones. */
export interface JobState {
  files: Files;
  env: Record<string, string>;
  /** Commands for the next check to start with. */
  prepared: Invocation[];
}

/** A check, before its job has settled what comes of the steps around it. */
export interface Draft extends CheckOutcome {
  isGuess: boolean;
  rewrites: boolean;
  compares: boolean;
}

/** Secrets that report or cache, and that a test does as well without. */
const INCIDENTAL_SECRET = /GITHUB_TOKEN|GH_TOKEN|CODECOV|COVERALLS|TURBO|NX_|SONAR|GRADLE|DEVELOCITY|NPM_/i;
const SETS_VARIABLE = /^echo ["']?(\w+)=(.{0,1000}?)["']? ?>> ?"?\$\{?GITHUB_ENV\}?"?$/;

const WRITES_FOR_GITHUB = /(>>|\btee -a) ?"?\$\{?GITHUB_(OUTPUT|ENV|PATH)\}?"?$/;

/** `$CARGO build` is what its variable makes it. */
const withItsProgram = (command: string, env: Record<string, string>): string =>
  command.replace(/^"?\$\{?(\w+)\}?"?(?= |$)/, (word, name: string) =>
    /^[\w ./+-]+$/.test(env[name] ?? '') ? (env[name] ?? word) : word,
  );

function needsSecret({ env, ownEnv, name, run }: ResolvedStep): boolean {
  const isLive = /integration|e2e|\blive\b|acceptance|smoke/i.test(`${name} ${run}`);
  return Object.values(isLive ? env : ownEnv)
    .flatMap(unknownsIn)
    .some((source) => source.startsWith('secrets.') && !INCIDENTAL_SECRET.test(source));
}

interface Place {
  job: JobState;
  step: ResolvedStep;
  cwd: string;
  /** The statements so far that set variables or options. */
  state: string[];
}

function draftOf({ job, step, cwd, state }: Place, statement: Statement, behind: Behind): Draft {
  const { files } = job;
  // Each shard is the same suite, and we run all of it.
  const text = statement.text.replace(/ --(shard|partition)[= ]\S+/, '');
  const known = kindOf(behind);
  const kind: CheckKind = known ?? kindOfName(step.name) ?? 'lint';
  const isTracked = isFolder(files, cwd);
  const dir = isTracked ? cwd : '.';
  const prepared = job.prepared
    .splice(0)
    .map((one) =>
      one.cwd === dir ? one.run : `(cd ${quoted(posix.relative(`/${dir}`, `/${one.cwd}`))} && ${one.run})`,
    );
  const statements = [...prepared, ...(isTracked ? [] : [`cd ${quoted(cwd)}`]), ...state, text];
  const env = behind.asksForGitHub ? { ...step.env, GITHUB_ACTIONS: 'true' } : step.env;
  const run = render(statements, env, { cwd, pipefail: step.shell.startsWith('bash') || kind === 'test' });
  const folder = folderOf(files, behind.commands[0] ?? '', folderEntered(files, statement.commands, dir));
  const { suite = text.replace(/^(npm|pnpm|yarn|bun) run /, '$1 '), weight } = suiteOf(files, behind, folder);
  const followsTests =
    kind !== 'test' && behind.commands.some((command) => /^(coverage|nyc|c8) (report|check-coverage)/.test(command));
  return {
    fate: 'check',
    check: { kind, run, cwd: dir, hint: hintOf(behind), ...(folder === '.' ? {} : { paths: [`${folder}/**`] }) },
    command: text,
    suite: `${folder} ${suite}`,
    weight,
    followsTests,
    isGuess: !known && !kindOfName(step.name) && !followsTests,
    rewrites: kind !== 'test' && kind !== 'build' && behind.commands.some(rewrites),
    compares: comparesFiles([text, ...behind.commands].join('\n')),
  };
}

async function readStatement(place: Place, statement: Statement): Promise<(Outcome | Draft)[]> {
  const { job, step, cwd } = place;
  const { text } = statement;
  const [, variable, value = ''] = SETS_VARIABLE.exec(text) ?? [];
  if (variable) job.env[variable] = /[$`]/.test(value) ? unknown(`the variable ${variable}`) : value;
  if (/^cd [^\s$]+$|^cd "?\$\{?GITHUB_WORKSPACE[^\s$]*$/.test(text)) {
    place.cwd = within(place.cwd, wordsOf(text)[1] ?? '.');
    return [];
  }
  const commands = statement.commands.map((command) => withItsProgram(command, step.env));
  const effect = await effectOf(job.files, { text, commands }, cwd, step.env);
  if (effect.is === 'settled') return effect.outcomes;
  if (/^(\.\.|[/~$\0])/.test(cwd)) return [refusal('works outside the repository', 'step')];
  if (effect.is === 'work') {
    const isUnknown = !kindOf(effect.behind);
    if (isUnknown && /^(deploy|publish|upload|release|notify|comment|post)\b/i.test(step.name)) return [PUBLISHES];
    // It judges nothing, so it must not earn a tick.
    if (isUnknown && (WRITES_FOR_GITHUB.test(text) || /^(show|print|display|dump|list)\b/i.test(step.name)))
      return [{ fate: 'plumbing' }];
    if (needsSecret(step)) return [mainCause('needs a secret', 'step')];
    const programs = [...statement.commands, ...effect.behind.commands].map((command) => wordsOf(command)[0] ?? '');
    return [...programs.flatMap((program) => programTool(program) ?? []), draftOf(place, statement, effect.behind)];
  }
  if (effect.is === 'state') {
    if (!/^set (-[eux]+|\+x)$/.test(text)) place.state.push(text);
    return [];
  }
  const command = effect.is === 'setup' ? effect.command : text.replace(/^mkdir (?!-)/, 'mkdir -p ');
  // A subfolder is set up only when its checks run.
  if (effect.is === 'prepares' || cwd !== '.') {
    job.prepared.push({ run: command, cwd });
    return [{ fate: 'covered' }];
  }
  const state = place.state.filter((line) => !/^export GOBIN=/.test(line));
  const isScript = command === text && !/^(pip|uv|touch|cp|echo|gem|dotnet) /.test(text);
  const env = isScript
    ? { ...step.env, GITHUB_ACTIONS: 'true' }
    : Object.fromEntries(Object.entries(step.env).filter(([name]) => mentions(command, name)));
  return [{ fate: 'setup', step: { run: render([...state, command], env), cwd }, command }];
}

export async function readStep(job: JobState, step: ResolvedStep): Promise<(Outcome | Draft)[]> {
  const { outcomes, run = '' }: { outcomes: (Outcome | Draft)[]; run?: string } = step.action
    ? await readAction(job.files, step)
    : { outcomes: [], run: step.run };
  if (run.length > MAX_SCRIPT) return [refusal('is a script of over 16 KiB')];
  if (!step.action && !/^((ba)?sh\b|$)/.test(step.shell))
    return [refusal(`is written for ${step.shell.split(' ')[0]}`)];
  const place: Place = { job, step, cwd: within('.', step.cwd), state: [] };
  const statements = statementsOf(run);
  if (statements.length > MAX_STATEMENTS) return [refusal(`has over ${MAX_STATEMENTS} commands`)];
  for (const statement of statements) {
    const found = await readStatement(place, statement);
    const isStopped = outcomes.some((outcome) => outcome.fate === 'not run' && outcome.stops);
    outcomes.push(...found.filter(({ fate }) => !isStopped || fate !== 'check'));
  }
  return outcomes.length ? outcomes : [{ fate: 'plumbing' }];
}
