import type { CheckKind } from '../stacks/stack.ts';

/** Matches any of the space-separated patterns as a word of a command. A `_` stands for a space. */
const anyWord = (patterns: string): RegExp =>
  new RegExp(`(?:^|[\\s/;&|(])(?:${patterns.trim().split(/\s+/).join('|').replaceAll('_', ' ')})(?=$|[\\s;&|)])`);

const FORMATTERS = anyWord(`black isort ruff_format yapf autopep8 ufmt prettier biome_format dprint clang-format shfmt
  gofmt gofumpt goimports rustfmt (?:go|cargo|deno|terraform|golangci-lint)_fmt (?:dotnet|dart)_format`);

const PROGRAMS: [CheckKind, RegExp][] = [
  [
    'test',
    anyWord(`pytest py\\.test unittest nose2 nosetests stestr trial coverage_run jest vitest mocha rspec phpunit ctest
      (?:go|cargo|npm|yarn|pnpm|django|django-admin|manage\\.py|setup\\.py)_test runtests\\.py`),
  ],
  ['typecheck', anyWord('mypy pyright basedpyright pyre pyrefly pytype ty_check tsc')],
  ['format', FORMATTERS],
  [
    'lint',
    anyWord(`ruff flake8 pylint pyflakes pycodestyle pydocstyle bandit codespell eslint biome golangci-lint staticcheck
      go_vet clippy rubocop shellcheck yamllint`),
  ],
];

const NAMES: [CheckKind, RegExp][] = [
  ['typecheck', /^(type-?checks?|check-?types?|types?|typing|mypy|pyright)$/],
  ['format', /^((check|verify|lint)-?)?(fmt|format|formatting|black|isort)(-?check)?$/],
  ['lint', /^(lint|lints|linters?|linting|style|codestyle|flake8|pep8|pylint|ruff|vet|pre-?commit|qa|quality)$/],
  ['test', /^(tests?|unit|unit-?tests?|tests?-unit)$/],
];

/** What a shell command checks, by the programs that it names. */
export const kindOfCommand = (command: string): CheckKind | undefined =>
  PROGRAMS.find(([, programs]) => programs.test(command))?.[0];

/** What a make target or a tox environment checks, by convention. */
export const kindOfName = (name: string): CheckKind | undefined =>
  NAMES.find(([, names]) => names.test(name.toLowerCase().replaceAll('_', '-')))?.[0];

const WRITES = anyWord('--fix --write --write-changes --in-place --autocorrect sed_-i go_mod_tidy go_generate');
const WRITES_WITH_FLAG = anyWord('gofmt gofumpt goimports prettier shfmt clang-format yapf autopep8 codespell');
const WRITES_UNLESS_TOLD = anyWord('black isort ruff_format rustfmt (?:go|cargo|deno|terraform)_fmt dotnet_format');
const ONLY_LOOKS = anyWord('--?check --check-only --diff -c --verify-no-changes');

/** Whether a shell command changes source files. */
export const rewrites = (command: string): boolean =>
  command
    .split(/[;&|\n]/)
    .some(
      (part) =>
        WRITES.test(part) ||
        (WRITES_WITH_FLAG.test(part) && /\s-[a-z]?[wi](\s|$)/.test(part)) ||
        (WRITES_UNLESS_TOLD.test(part) && !ONLY_LOOKS.test(part)),
    );
