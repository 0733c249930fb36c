import type { CheckKind, Files } from '../stacks/stack.ts';
import { type Behind, isFolder, joined } from './behind.ts';
import { wordsOf } from './statements.ts';

const SKIPS_TESTS = /-DskipTests|-Dmaven\.test\.skip| -x test\b|--no-run\b|--collect-only|--typecheck\.only/;
const RUNNER =
  /^(?:(?:nyc|c8|coverage run)\b.*? )?(?:\S*\/)?(pytest|py\.test|unittest|jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|borp|karma|rspec|phpunit|pest|ctest|gotestsum|(?:go|richgo|deno|bun|dotnet|swift|dart|flutter|mix|rails|rake|artisan|manage\.py|django-admin|hatch|react-scripts|ng) test|cargo (?:test|nextest|llvm-cov|tarpaulin)|(?:node|tsx)(?: -\S+(?: [^-\s]\S*)?)* --test|rake(?: spec|$)|rails(?: db:\S+)+ test)(?=\s|$)/;
const JVM_TESTS =
  /^(?:\.\/)?(?:(mvn)w? (?:.* )?(?:test|verify|package|install)|(gradle)w? (?:.* )?(?:test|check|build))(?: |$)/;

function runnerOf(command: string): string | undefined {
  if (SKIPS_TESTS.test(command)) return undefined;
  const [, maven, gradle] = JVM_TESTS.exec(command) ?? [];
  const runner = maven ?? gradle ?? RUNNER.exec(command.slice(0, 500).replace(/^(python[\d.]*|php)( -\S+)* /, ''))?.[1];
  return runner
    ?.replace(/^cargo .*/, 'cargo test')
    .replace(/^(richgo test|gotestsum)/, 'go test')
    .replace(/^(node|tsx) .*/, 'node');
}

const PROGRAMS: [CheckKind, RegExp][] = [
  [
    'typecheck',
    /^(tsc|tsgo|vue-tsc|svelte-check|tsd|tstyche|flow|mypy|(based)?pyright|pyre|ty|phpstan|psalm|srb|steep|(cargo|deno) check)(\s|$)/,
  ],
  [
    'format',
    /^(prettier|dprint|oxfmt|black|isort|yapf|gofmt|gofumpt|goimports|rustfmt|shfmt|php-cs-fixer|pint|(clang|cmake)-format[-\d]*|(ruff|biome|dotnet|dart|mix) format|(cargo|go|deno|taplo) fmt)(\s|$)/,
  ],
  [
    'lint',
    /^(\S*lint\S*|(biome|ruff)(?! format)|xo|standard|knip|attw|flake8|bandit|codespell|typos|rubocop|standardrb|phpcs|staticcheck|shellcheck|go vet|cargo (clippy|doc)|(dart|flutter) analyze)(\s|$)/,
  ],
  ['build', /^((cargo|go|dotnet|swift|vite|next|uv|poetry|mkdocs) build|build|tsup|rollup|webpack|sphinx-build)(\s|$)/],
];

const withoutXargs = (command: string): string => command.slice(0, 200).replace(/^xargs( -\S+)* /, '');

const NAMES: [CheckKind, RegExp][] = [
  ['typecheck', /\b(type ?check\w*|typing|types?|tsc|mypy)\b/],
  ['format', /\b(format\w*|fmt|prettier|spotless\w*|gofmt)\b/],
  ['lint', /\b(\w*lint\w*|vet|clippy|rubocop|checkstyle\w*|spell\w*)\b/],
  ['test', /\b(tests?|specs?|unittests?)\b/],
  ['build', /\b(build|compile|assemble|bundle|generate|codegen|migrate|package|install)\b/],
];

const kindNamed = (name: string): CheckKind | undefined =>
  NAMES.find(([, pattern]) => pattern.test(name.toLowerCase().replace(/[\W_]/g, ' ')))?.[0];

/** Undefined when neither the command nor what is behind it tells. */
export function kindOf({ commands, script = '' }: Behind): CheckKind | undefined {
  const named = kindNamed(script);
  if (commands.some(runnerOf)) return named === 'typecheck' ? named : 'test';
  const programs = commands.map(withoutXargs);
  const found = PROGRAMS.filter(([, pattern]) => programs.some((command) => pattern.test(command))).map(
    ([kind]) => kind,
  );
  // A `test` script may start a runner of its own after its linter.
  const isOnlyStatic = found.length > 0 && !programs.some((command) => /^(node|tsx|python3?|ruby|php) /.test(command));
  if (named && !(named === 'test' && isOnlyStatic)) return named;
  if (found.length) return found.includes('build') ? 'build' : found.length > 1 ? 'lint' : found[0];
  const [first = ''] = commands;
  if (/^(\.\/(configure|autogen\.sh)|autoreconf)\b/.test(first) || script === 'all') return 'build';
  // With no recipe to read, this is Automake's name for the tests.
  if (commands.length === 1 && script === 'check' && first.startsWith('make ')) return 'test';
  if (/^(\.\/)?(mvnw?|gradlew?) /.test(first) && /check|compare|cmp/i.test(first))
    return /spotless|format/i.test(first) ? 'format' : 'lint';
  if (SKIPS_TESTS.test(first) || /^(rails|rake) (db|assets):/.test(first)) return 'build';
  // Such as `turbo run lint` or `node test/all.js`.
  const [program = '', ...rest] = wordsOf(first).filter((word) => !word.startsWith('-'));
  const isLauncher =
    /^(\.\/)?(npm|pnpm|yarn|bun|turbo|nx|lerna|just|task|rake|rails|hatch|nox|pdm|composer|deno|node|tsx|python3?|ruby|php|gradlew?|mvnw?|prisma|go)$/.test(
      program,
    );
  return isLauncher ? kindNamed(rest.slice(0, 3).join(' ')) : undefined;
}

/** A step's name alone makes a test only when it says no more than that. */
export function kindOfName(name: string): CheckKind | undefined {
  const kind = kindNamed(name);
  return kind !== 'test' || /^((run|execute) )?(the |all )?(unit )?tests?( suite)?$/i.test(name) ? kind : undefined;
}

const REWRITES = / (--write|--fix|--apply|--autocorrect)(\s|$)/;
const FORMATTER_REWRITES =
  /^(xargs( -\S+)* )?(prettier|gofmt|gofumpt|goimports|shfmt|yapf|(clang|cmake)-format[-\d]*)( .*)? -l?[wi](\s|$)/;
const REWRITES_UNLESS_ASKED = /^(black|isort|ruff format|(cargo|go|deno|dprint) fmt|go mod tidy|dotnet format)(\s|$)/;

export const rewrites = (command: string): boolean =>
  REWRITES.test(command) ||
  FORMATTER_REWRITES.test(command) ||
  (REWRITES_UNLESS_ASKED.test(command) && !/ (--check|--?diff|--verify|-c\b)/.test(command));

export const comparesFiles = (text: string): boolean =>
  /\bgit (--no-pager )?(diff|status)/.test(text) && /--exit-code|--quiet|--porcelain|\bexit 1|test -z/.test(text);

const NARROWS =
  /^(-p|--package|-pl|--projects|--lib|--bin|--test|--tests|--manifest-path|-run|-k|-P\S*|--activate-profiles|--no-default-features|--(?!transpile)[\w-]+-only|--only-[\w-]+)$/;
const SELECTS = /^(--project|--selectProjects|--config|-c|--filter|--workspace|--dir|--prefix|--testsuite|-m)$/;

/** What tells one suite from another: the runner, and the files or projects that it is given. */
export function suiteOf(files: Files, { commands }: Behind, cwd: string): { suite?: string; weight: number } {
  const runners = commands.filter(runnerOf);
  const words = [...new Set([commands[0] ?? '', ...runners])].flatMap(wordsOf);
  const weightOf = (word: string): number =>
    /^--(workspace|all)$/.test(word) ? -2 : NARROWS.test(word) ? 20 : /cov|nyc|race/.test(word) ? 3 : 1;
  // A command with no runner that we know is seldom the main suite.
  const weight = words.reduce((sum, word) => sum + weightOf(word), runners.length ? 0 : 15);
  const build = /^(cargo (build|check)|go build|dotnet build)\b/.exec(commands[0] ?? '')?.[0];
  const suites = runners.map((command) => {
    const runner = runnerOf(command) ?? '';
    if (/^(cargo|mvn|go |gradle)/.test(runner)) return / --doc\b|nextest/.exec(command)?.[0] ?? runner;
    const args = wordsOf(command).slice(1, 40);
    const isPath = (word: string): boolean =>
      isFolder(files, joined(cwd, word)) || files.paths.includes(joined(cwd, word)) || /^[^-=]*\*/.test(word);
    const selected = args.filter(
      (word, at) =>
        word !== 'pytest' &&
        (SELECTS.test(args[at - 1] ?? '') ||
          SELECTS.test(word.split('=')[0] ?? '') !== SELECTS.test(word) ||
          isPath(word)),
    );
    return [
      runner,
      ...selected.map((word) => joined('.', word)).filter((word) => !/^(\.|tests?|spec|manage\.py)$/.test(word)),
    ].join(' ');
  });
  return { suite: build ?? (suites.join(', ') || undefined), weight };
}

export function hintOf({ commands, script }: Behind): string {
  const programs = commands.map(withoutXargs);
  const command = programs.find((one) => PROGRAMS.some(([, pattern]) => pattern.test(one))) ?? programs[0] ?? '';
  const [program = '', word = ''] = wordsOf(command);
  const name = program.split('/').at(-1) ?? '';
  const hint = /^(cargo|go|deno|dotnet|ruff|biome|coverage)$/.test(name) ? `${name} ${word}` : name;
  return (script ?? runnerOf(command) ?? hint).slice(0, 40);
}
