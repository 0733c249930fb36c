import { GOLANGCI_RUN } from '../stacks/go.ts';
import type { Files } from '../stacks/stack.ts';
import { isKnown } from './expressions.ts';
import { type Outcome, optionalTool, refusal } from './outcome.ts';
import { refusalOfAction } from './refusals.ts';
import type { ResolvedStep } from './resolve.ts';
import { toolsOfAction, versionOf } from './tools.ts';

const PLUMBING =
  /^actions\/(cache|upload-artifact)|[/-](rust-cache|sccache-action|ccache-action|paths-filter|changed-files|harden-runner|alls-green|skip-duplicate-actions|cancel-workflow-action|wrapper-validation(-action)?)$|problem-matcher|free-disk-space/;
const COVERED = /^pnpm\/action-setup$|\/(setup-gradle|composer-install|npm-install|setup-maven|mise-action)$/;

type Inputs = Record<string, string | undefined>;

/** The command that an action runs, and the tool that it brings for it. */
const COMMANDS: Record<string, (inputs: Inputs, ref: string) => { run: string; tool?: string; version?: string }> = {
  'golangci/golangci-lint-action': ({ args = '', version = '' }, ref) => ({
    run: `${GOLANGCI_RUN} ${args}`,
    tool: 'golangci-lint',
    // Version 2 does not read version 1's configuration, and the action changed over with its own version 7.
    version: /\d/.test(version) ? version : /^v[1-6]\b/.test(ref) ? '1' : '',
  }),
  'ruff-action': ({ args = 'check', src = '.', version }) => ({ run: `ruff ${args} ${src}`, tool: 'ruff', version }),
  'psf/black': ({ options = '--check --diff', src = '.', version }) => ({
    run: `black ${options} ${src}`,
    tool: 'black',
    version,
  }),
  'isort/isort-action': ({ configuration = '--check-only --diff' }) => ({
    run: `isort ${configuration} .`,
    tool: 'isort',
  }),
  'pre-commit/action': ({ extra_args = '--all-files' }) => ({ run: `pre-commit run ${extra_args}` }),
  'j178/prek-action': () => ({ run: 'pre-commit run --all-files' }),
  'biomejs/setup-biome': ({ version }) => ({ run: '', tool: 'biome', version }),
  'actions-rs/cargo': ({ command = '', args = '', 'use-cross': cross }) => ({
    run: `${cross === 'true' ? 'cross' : 'cargo'} ${command} ${args}`,
  }),
  'clippy-check': ({ args = '' }) => ({ run: `cargo clippy ${args}` }),
  'actions-rust-lang/rustfmt': () => ({ run: 'cargo fmt --all --check' }),
  'gradle/gradle-build-action': ({ arguments: args }) => ({ run: args ? `./gradlew ${args}` : '' }),
  'jakebailey/pyright-action': ({ 'extra-args': args = '', project }) => ({
    run: `pyright ${project ? `-p ${project} ` : ''}${args}`,
    tool: 'pyright',
  }),
  'dominikh/staticcheck-action': () => ({
    run: 'go install honnef.co/go/tools/cmd/staticcheck@latest; staticcheck ./...',
  }),
  'crate-ci/typos': ({ files = '', config }) => ({
    run: `typos ${config ? `--config ${config} ` : ''}${files}`,
    tool: 'typos',
  }),
  'codespell-project/actions-codespell': ({ skip, ignore_words_list: words, ignore_words_file: file, path = '' }) => ({
    run: `codespell ${skip ? `--skip '${skip}'` : ''} ${words ? `-L '${words}'` : ''} ${file ? `-I ${file}` : ''} ${path}`,
    tool: 'codespell',
  }),
  'ludeeus/action-shellcheck': ({ scandir = '.', severity = 'style' }) => ({
    run: `git ls-files -z '${scandir}/*.sh' | xargs -0 -r shellcheck --severity=${severity}`,
    tool: 'shellcheck',
  }),
  actionlint: () => ({ run: 'actionlint', tool: 'actionlint' }),
  'action-actionlint': () => ({ run: 'actionlint', tool: 'actionlint' }),
};

function checkoutOutcome({ repository = '', ref = '', path = '' }: Inputs): Outcome {
  const isOther =
    (repository && isKnown(repository)) || (ref && !/head|sha|merge|change/.test(ref)) || ref.includes('base');
  if (isOther) return refusal('checks out another repository or commit', 'job');
  return /^[./]*$/.test(path) ? { fate: 'plumbing' } : refusal('checks out into another folder', 'job');
}

/** What a `uses` step comes to, and the shell command that does its work, if there is one. */
export async function readAction(files: Files, step: ResolvedStep): Promise<{ outcomes: Outcome[]; run?: string }> {
  const { name = '', ref = '' } = step.action ?? {};
  if (name === 'actions/checkout') return { outcomes: [checkoutOutcome(step.inputs)] };
  if (PLUMBING.test(name)) return { outcomes: [{ fate: 'plumbing' }] };
  if (COVERED.test(name)) return { outcomes: [{ fate: 'covered' }] };
  const inputs = Object.fromEntries(
    Object.entries(step.inputs).map(([key, text]) => [key, text.replaceAll('\n', ' ')]),
  );
  const command = Object.entries(COMMANDS).find(([key]) => name === key || name.endsWith(`/${key}`))?.[1](inputs, ref);
  if (!command) return { outcomes: (await toolsOfAction(files, step)) ?? [refusalOfAction(name)] };
  const { run, tool, version = '' } = command;
  const dir = inputs['working-directory'];
  return {
    outcomes: [tool ? optionalTool(tool, versionOf(version)) : { fate: 'covered' }],
    run: dir ? `cd ${dir}; ${run}` : run,
  };
}
