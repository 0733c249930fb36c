import { createHash } from 'node:crypto';
import { parseArgs } from 'node:util';
import { inCode } from '../../../domain/text/text.ts';
import { type Declared, joinDeclared } from '../declared.ts';
import { quoted, titled } from '../stacks/kit/shell.ts';
import type { Files } from '../stacks/stack.ts';
import { CONFIG, type Hook, type LocalHook, optional, readHooks } from './pre-commit-config.ts';
import { orNotRun, textOf } from './reading.ts';

// pre-commit clones its hooks from github.com, which a sandbox cannot reach. So each is written again as a local hook
// that installs from a registry. pre-commit itself still selects the files, and gives each hook its own environment.

const HOME = '~/.pre-commit';

/** An index of its own shows pre-commit the new files too, and is what `check` restores. 127 says "could not start". */
const SCRIPT = [
  '#!/bin/bash',
  `export PRE_COMMIT_HOME=${HOME}/cache; set -- "$1" ${HOME}/"$2".json ${HOME}/bin/pre-commit`,
  '[ "$1" = install ] && exec "$3" install-hooks -c "$2"',
  '[ -x "$3" ] && [ -f "$2" ] || { echo "pre-commit: command not found"; exit 127; }',
  'tmp=$(mktemp -d); cp "$(git rev-parse --git-path index)" "$tmp"; export GIT_INDEX_FILE=$tmp/index; git add -A',
  '"$3" run -c "$2" --all-files --color never >"$tmp/log" 2>&1; code=$?; cat "$tmp/log"',
  'if [ "$1" = check ]; then git --no-pager diff -U0; git checkout -q -- .; elif [ $code = 1 ]; then code=0; fi',
  'grep -qE "^(Executable .* not found|An (unexpected )?error has occurred)" "$tmp/log" && code=127',
  'rm -r "$tmp"; exit $code',
];
const RUN = `${HOME}/run`;

const INSTALL = [
  titled(
    'Write the script that runs pre-commit’s hooks',
    `mkdir -p ${HOME} && printf '%s\\n' ${SCRIPT.map(quoted).join(' ')} > ${RUN} && chmod +x ${RUN}`,
  ),
  `python3 -m venv ${HOME} && ${HOME}/bin/pip install --quiet pre-commit`,
];

/** They guard a developer's own commit, and say nothing of a change. */
const NOT_CHECKS = ['no-commit-to-branch', 'identity'];

const VALUE = { type: 'string' } as const;
const OPTIONS = {
  'hook-stage': VALUE,
  config: { ...VALUE, short: 'c' },
  color: VALUE,
  'from-ref': VALUE,
  'to-ref': VALUE,
  source: { ...VALUE, short: 's' },
  origin: { ...VALUE, short: 'o' },
} as const;

const stageName = (stage: string): string => stage.replace(/^pre-/, '');

function selected(hooks: Hook[], stage = 'commit', only?: string, skipped: string[] = []): Hook[] {
  return hooks.filter(
    ({ id, alias = id, stages }) =>
      (stages.length === 0 || stages.map(stageName).includes(stageName(stage))) &&
      (!only || only === id || only === alias) &&
      ![...NOT_CHECKS, ...skipped].some((name) => name === id || name === alias),
  );
}

const inGroup = (hooks: Hook[], group: string): LocalHook[] =>
  hooks.flatMap(({ local }) => (local?.group === group ? local : []));

/** `usual` is the group as a plain `pre-commit run` selects it. Another selection must not overwrite its file. */
function groupCheck(group: string, hooks: LocalHook[], usual: LocalHook[], filters: object): Partial<Declared> {
  const definitions = hooks.map(({ definition }) => ({ name: definition.id, ...definition }));
  const config = JSON.stringify({ ...filters, repos: [{ repo: 'local', hooks: definitions }] });
  const isUsual = hooks.length === usual.length && hooks.every((hook) => usual.includes(hook));
  const suffix = isUsual ? '' : `-${createHash('sha256').update(config).digest('hex').slice(0, 6)}`;
  const hint = group.replace(/[^\w.]+/g, '-');
  const name = hint + suffix;
  const install = `printf %s ${quoted(config)} > ${HOME}/${name}.json && ${RUN} install ${name}`;
  return {
    tools: hooks.flatMap(({ tools }) => tools),
    setup: [{ run: titled(`Install the hook ${name}`, install), cwd: '.' }],
    checks: [{ kind: hooks[0]?.kind ?? 'lint', hint, run: `${RUN} check ${name}`, cwd: '.' }],
    format: hooks.some(({ mends }) => mends) ? [`${RUN} fix ${name}`] : [],
  };
}

/** What `pre-commit <args>` would check, on all files. `env` may have `SKIP`. */
export const preCommitChecks = (
  files: Files,
  args: string[] = [],
  env: Record<string, string> = {},
): Promise<Partial<Declared>> =>
  orNotRun(CONFIG, async () => {
    const beforeFiles = args.includes('--files') ? args.slice(0, args.indexOf('--files')) : args;
    const { values, positionals } = parseArgs({ args: beforeFiles, options: OPTIONS, strict: false });
    if (String(values.config ?? CONFIG).replace(/^\.\//, '') !== CONFIG) {
      return { notRun: [`pre-commit with ${inCode(String(values.config))} is not run: only ${CONFIG} is read.`] };
    }
    const text = await textOf(files, CONFIG);
    if (text === undefined) return {};

    const { hooks: all, ...filters } = readHooks(text);
    const only = positionals.find((word) => word !== 'run');
    const hooks = selected(all, values['hook-stage']?.toString(), only, env.SKIP?.trim().split(/[\s,]+/));
    const groups = [...new Set(hooks.flatMap(({ local }) => local?.group ?? []))];
    const others = [...new Set(hooks.flatMap(({ id, local }) => (local ? [] : inCode(id))))];
    const reason = 'they need a clone of their repository, Docker or another toolchain, or they run the tests';
    return joinDeclared(
      groups.length ? { tools: [optional('python')], setup: INSTALL.map((run) => ({ run, cwd: '.' })) } : {},
      ...groups.map((group) => groupCheck(group, inGroup(hooks, group), inGroup(selected(all), group), filters)),
      { notRun: others.length ? [`These pre-commit hooks are not run, since ${reason}: ${others.join(', ')}.`] : [] },
    );
  });
