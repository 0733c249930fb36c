// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflows write their expressions that way
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/domain/config/config.ts';
import { readFates } from '../../src/workspace/environment/ci/fates.ts';
import { expand } from '../../src/workspace/environment/ci/matrix.ts';
import { versionOf } from '../../src/workspace/environment/ci/tools.ts';
import { readWorkflows } from '../../src/workspace/environment/ci/workflows.ts';
import { type Declared, joinDeclared } from '../../src/workspace/environment/declared.ts';
import type { Files } from '../../src/workspace/environment/stacks/stack.ts';
import { projectOf, readDeclared } from '../../src/workspace/project.ts';

const CI = '.github/workflows/ci.yml';
type Tree = Record<string, string>;

const filesOf = (tree: Tree): Files => ({ paths: Object.keys(tree), read: async (path) => tree[path] });
const stepsOf = (steps: (string | object)[]): object[] =>
  steps.map((step) => (typeof step === 'string' ? { run: step } : step));
const job = (steps: (string | object)[], rest: object = {}): object => ({
  'runs-on': 'ubuntu-latest',
  steps: stepsOf(steps),
  ...rest,
});
const workflow = (jobs: object, rest: object = {}): string => stringify({ on: 'pull_request', jobs, ...rest });
const scripts = (all: Tree): Tree => ({ 'package.json': JSON.stringify({ scripts: all }) });
const node = (version: string): object => ({ uses: 'actions/setup-node@v4', with: { 'node-version': version } });

const readTree = async (tree: Tree): Promise<Declared> => joinDeclared(await readWorkflows(filesOf(tree)));
const read = (jobs: object, tree: Tree = {}): Promise<Declared> => readTree({ [CI]: workflow(jobs), ...tree });
const readSteps = (steps: (string | object)[], tree?: Tree): Promise<Declared> => read({ main: job(steps) }, tree);
const runs = ({ checks }: Declared): string[] => checks.map(({ kind, run }) => `${kind}: ${run}`);
const tools = (declared: Declared): string[] =>
  declared.tools.map(({ name, version, isOptional }) => `${name} ${version}${isOptional ? '?' : ''}`);

describe('checks', () => {
  it.each(['pytest -v', './run-tests.sh -V'])('include %s, which prints no version', async (run) => {
    expect((await readSteps(['node -v', 'cargo -V', run])).checks).toMatchObject([{ run }]);
  });

  it('are never steps that judge nothing', async () => {
    const steps = [
      'npx npm@7 ci',
      'cargo metadata --no-deps | jq -r .name | tee -a $GITHUB_OUTPUT',
      { name: 'Show versions', run: 'rustup toolchain list' },
      'case linux in\n  *-windows-*) SUFFIX=.exe ;;\nesac',
      { run: '$BUILD build --release', env: { BUILD: 'cross' } },
      { run: '$BUILD test', env: { BUILD: 'cargo' } },
    ];
    const declared = await readSteps(steps);
    expect(runs(declared)).toEqual(['test: export BUILD=cargo && $BUILD test']);
    expect(declared.notRun).toEqual([expect.stringContaining('builds for another system')]);
  });

  it('are the steps of a pull-request workflow, each with its kind', async () => {
    const steps = [
      { uses: 'actions/checkout@v4' },
      node('22.x'),
      'npm ci',
      'node -v',
      'npm run format:check',
      'npm run check:lint && npm test',
    ];
    const tree = scripts({ 'format:check': 'prettier --check .', 'check:lint': 'eslint .', test: 'vitest run' });
    const declared = await readSteps(steps, tree);
    expect(runs(declared)).toEqual(['format: npm run format:check', 'lint: npm run check:lint', 'test: npm test']);
    expect(declared).toMatchObject({ tools: [{ name: 'nodejs', version: '22', source: CI }], setup: [], notRun: [] });
    const { jobs } = await readFates(filesOf({ [CI]: workflow({ main: job(steps) }), ...tree }));
    expect(jobs[0]?.steps.map(({ outcomes }) => outcomes.map(({ fate }) => fate).join())).toEqual([
      'plumbing',
      'tool',
      'covered',
      'plumbing',
      'check',
      'check,check',
    ]);
  });

  it.each([
    ['npm run test:types', 'typecheck'],
    ['npm run test:style', 'lint'],
    ['pnpm verify', 'test'],
    ['pnpm turbo run build', 'build'],
    ['npx tsc --noEmit', 'typecheck'],
    ['uv run --group dev python -m pytest -q', 'test'],
    ['poetry run black --check .', 'format'],
    ['test -z "$(gofmt -l .)"', 'format'],
    ['go vet ./...', 'lint'],
    ['cargo clippy --tests -- -D warnings', 'lint'],
    ['cargo test --no-run', 'build'],
    ['./mvnw -B verify', 'test'],
    ['mvn package -DskipTests', 'build'],
    ['./gradlew spotlessCheck', 'format'],
    ['./gradlew build', 'test'],
    ['bundle exec rspec', 'test'],
    ['bin/rails db:test:prepare test', 'test'],
    ['bin/rails db:test:prepare', 'build'],
    ['bundle exec rake rubocop', 'lint'],
    ['bin/rubocop -f github', 'lint'],
    ['vendor/bin/phpunit', 'test'],
    ['dotnet test --no-build', 'test'],
    ['make lint', 'lint'],
    ['make', 'build'],
    ['ruff format --check .', 'format'],
    ['cargo +stable test', 'test'],
    ['for d in a b; do (cd $d && go test ./...); done', 'test'],
  ])('%s is %s', async (run, kind) => {
    const tree = scripts({ 'test:types': 'tsc', 'test:style': 'eslint .', verify: 'npm run unit', unit: 'c8 mocha' });
    expect(runs(await readSteps([run], tree))).toEqual([`${kind}: ${run}`]);
  });

  it('carry their variables, and stop at the first failure', async () => {
    const script =
      '# why\nNAME="a b"\nif [ "$MODE" = "it\'s" ]; then\n  printf "%s|" "$NAME" "$LATE" "$DATA"\n  grep -q x <<END\ny; fi\nEND\n  echo reached\nfi';
    const env = {
      MODE: "${{ env.TOP }}'s",
      FORCE_COLOR: 1,
      GH: '${{ secrets.GITHUB_TOKEN }}',
      DATA: '${{ github.workspace }}/d',
    };
    const { checks } = await readTree({
      [CI]: workflow({ main: job(['echo "LATE=2" >> $GITHUB_ENV', { run: script, env }]) }, { env: { TOP: 'it' } }),
    });
    expect(checks).toHaveLength(1);
    expect(checks[0]?.run).not.toMatch(/COLOR|GH=/);
    const result = await execa('bash', ['-c', checks[0]?.run ?? ''], { reject: false });
    expect(result).toMatchObject({ exitCode: 1, stdout: `a b|2|${process.cwd()}/d|` });
  });

  it('that rewrite files count only with the comparison after them', async () => {
    const compared = await readSteps(['npx prettier --write .', 'git diff --exit-code']);
    expect(runs(compared)).toEqual(['format: npx prettier --write . && git diff --exit-code']);
    expect(compared.format).toEqual(['npx prettier --write .']);
    const alone = await readSteps(['npm run fix'], scripts({ fix: 'eslint --fix .' }));
    expect(alone).toMatchObject({
      checks: [],
      notRun: ['ci.yml: job `main` is not run, since it only rewrites files.'],
    });
  });

  it('in a subfolder run only for it, and add nothing to the setup', async () => {
    const site = job(['npm ci', 'npm i -g serve', 'npm run build'], {
      defaults: { run: { 'working-directory': './site' } },
    });
    const declared = await read(
      { site, more: job(['cd site && npm run lint', 'npm --prefix site test', '(cd site && npx tsc)']) },
      { 'site/package.json': '{}' },
    );
    expect(declared.setup).toEqual([]);
    expect(declared.checks.map(({ cwd, paths }) => `${cwd} ${paths}`).sort()).toEqual([
      '. site/**',
      '. site/**',
      'site site/**',
      'site site/**',
    ]);
  });

  it("take the workflow's path filter", async () => {
    const on = { pull_request: { 'paths-ignore': ['**.md'] } };
    const { checks } = await readTree({ [CI]: workflow({ main: job(['pytest']) }, { on }) });
    expect(checks[0]?.paths).toEqual(['**', '!**/*.md']);
  });

  it('run a suite once, in its plainest form, with the main tests first', async () => {
    const declared = await read({
      aside: job([node('18'), 'npx vitest run --project workers', 'go vet ./...']),
      race: job(['go test -race -coverprofile=c.out ./...']),
      test: job([{ uses: 'actions/setup-go@v5', with: { 'go-version': '1.23.x' } }, 'go vet ./...', 'go test ./...']),
    });
    expect(runs(declared)).toEqual([
      'lint: go vet ./...',
      'test: go test ./...',
      'test: npx vitest run --project workers',
    ]);
    expect(tools(declared)).toEqual(['go 1.23', 'nodejs 18?']);
    expect(declared.notRun).toEqual(['ci.yml: job `race` is not run, since it repeats the tests with other options.']);
  });

  it.each(['--redis-only', '--only-redis'])('prefer the whole suite with coverage to a part: %s', async (flag) => {
    const whole = 'pytest --cov=app --cov-report=xml';
    expect(runs(await read({ part: job([`pytest ${flag}`]), whole: job([whole]) }))).toEqual([`test: ${whole}`]);
  });

  it('come from actions, tox and pre-commit too', async () => {
    const hooks = stringify({
      repos: [{ repo: 'local', hooks: [{ id: 'own', name: 'own', entry: 'true', language: 'system' }] }],
    });
    const declared = await readSteps(
      [
        { uses: 'golangci/golangci-lint-action@v6' },
        { uses: 'astral-sh/ruff-action@v3' },
        'tox -e py',
        { uses: 'pre-commit/action@v3' },
      ],
      { 'tox.ini': '[testenv]\ncommands = pytest -q\n', '.pre-commit-config.yaml': hooks },
    );
    expect(runs(declared)).toEqual([
      'lint: golangci-lint run --max-issues-per-linter 0 --max-same-issues 0',
      'lint: ruff check .',
      'test: pytest -q',
      expect.stringContaining('pre-commit'),
    ]);
    expect(tools(declared)).toEqual(expect.arrayContaining(['golangci-lint 1?', 'ruff *?']));
  });
});

describe('a matrix', () => {
  it('is expanded as GitHub does it', () => {
    const matrix = { a: [1, 2], b: ['x', 'y'], exclude: [{ a: 2, b: 'y' }], include: [{ a: 1, c: true }, { a: 3 }] };
    expect(expand(matrix)).toEqual([{ a: 1, b: 'x', c: true }, { a: 1, b: 'y', c: true }, { a: 2, b: 'x' }, { a: 3 }]);
  });

  it('gives one entry for each command, and its versions as alternatives', async () => {
    const matrix = { os: ['windows-latest', 'ubuntu-latest'], node: [18, 22, '23-nightly', 20], shard: [1, 2] };
    const steps = [
      node('${{ matrix.node }}'),
      'npx jest --shard=${{ matrix.shard }}/2',
      { if: 'matrix.node == 18', run: 'npx eslint .' },
    ];
    const declared = await read({ main: job(steps, { 'runs-on': '${{ matrix.os }}', strategy: { matrix } }) });
    expect(runs(declared)).toEqual(['test: npx jest', 'lint: npx eslint .']);
    expect(tools(declared)).toEqual(['nodejs 22|20|18']);
    expect(declared.notRun).toEqual([
      'ci.yml, job `main`: 14 of its 16 matrix entries are not run, such as windows-latest.',
    ]);
  });

  it('prefers the database that needs no server', async () => {
    const steps = [{ run: 'pytest', env: { DB: '${{ matrix.db }}' } }];
    expect(runs(await read({ main: job(steps, { strategy: { matrix: { db: ['mysql', 'sqlite'] } } }) }))).toEqual([
      'test: export DB=sqlite && pytest',
    ]);
  });
});

describe('tools and setup', () => {
  it('get a pip that knows dependency groups', async () => {
    const { setup } = await readSteps(['pip install . --group docs', 'codespell']);
    expect(setup).toMatchObject([{ run: "pip install --quiet 'pip>=25.1' && pip install -e . --group docs" }]);
  });

  it.each([
    ['lts/*', '*'],
    ['stable', '*'],
    ['3.x', '3'],
    ['v20.11.1', '20.11.1'],
    ['^1.22', '>=1.22,<2'],
    ['>=3.10, <3.13', '>=3.10,<3.13'],
    ['3.14t', undefined],
    ['pypy3.10', undefined],
  ])('read %s as %s', (asked, version) => expect(versionOf(asked)).toBe(version));

  it('hold what the stack does not install itself', async () => {
    const python = { uses: 'actions/setup-python@v5', with: { 'python-version-file': '.python-version' } };
    const installs =
      'sudo apt-get update && sudo apt-get install -y \\\n  libpq-dev libodd-dev\npython -m pip install -U pip\npip install ".[test]" ruff\nnpm i -g pnpm';
    const declared = await readSteps([python, { name: 'Install', run: installs }, 'cp .env.example .env', 'pytest'], {
      '.python-version': '3.12\r\n',
    });
    expect(tools(declared)).toEqual(['python 3.12', 'libpq *?']);
    expect(declared.setup.map(({ run }) => run)).toEqual(['pip install -e ".[test]" ruff', 'cp .env.example .env']);
    expect(declared.notRun).toEqual([expect.stringMatching(/part of `Install` is not run.*libodd-dev/)]);
  });

  it('alone are taken from copilot-setup-steps.yml', async () => {
    const text = workflow(
      { 'copilot-setup-steps': job([node('22'), 'pip install ruff', 'npm test']) },
      { on: 'workflow_dispatch' },
    );
    const declared = await readTree({ '.github/workflows/copilot-setup-steps.yml': text });
    expect(declared).toMatchObject({
      tools: [{ name: 'nodejs' }],
      setup: [{ run: 'pip install ruff' }],
      checks: [],
      notRun: [],
    });
  });

  it("include the main tests' PostgreSQL and Redis, and no other service", async () => {
    const services = {
      db: { image: 'postgres:16', ports: ['5433:5432'] },
      cache: { image: 'redis', ports: ['6379:6379'] },
    };
    const declared = await read({
      main: job(['pytest'], { services }),
      other: job(['npx jest'], { services: { mysql: { image: 'mysql:8', ports: ['3306:3306'] } } }),
    });
    expect(tools(declared)).toEqual(['postgresql *', 'redis-server *']);
    expect(declared.services.map(({ ready }) => ready)).toEqual([
      'pg_isready -h 127.0.0.1 -p 5433',
      'redis-cli -p 6379 ping',
    ]);
    expect(declared.notRun).toEqual(['ci.yml: job `other` is not run, since it needs the service mysql.']);
  });
});

describe('what is not run', () => {
  it.each<[string | object, string]>([
    [{ run: 'npm run e2e', env: { KEY: '${{ secrets.API_KEY }}' } }, 'needs a secret'],
    ['./check --key ${{ secrets.KEY }}', 'needs a secret'],
    ['npx commitlint --from ${{ github.event.pull_request.base.sha }}', 'only GitHub has'],
    [{ run: './check "$BASE"', env: { BASE: '${{ github.base_ref }}' } }, 'only GitHub has'],
    ['docker compose up -d\nnpx jest', 'needs Docker'],
    ['npm run image', 'needs Docker'],
    ['sudo ./check', 'needs root'],
    ['curl -sL https://example.com/x.sh | sh', 'downloads'],
    ['npm publish', 'publishes'],
    ['./scripts/deploy.sh', 'publishes'],
    ['npx eslint . || true', 'may fail in CI too'],
    ['cargo bench', 'measures speed'],
    ['GOOS=windows go build ./...', 'another system'],
    ['npx playwright test', 'needs a browser'],
    ['yarn add react@17\nyarn jest', 'all checks share'],
    ['cmake -B out\nctest --test-dir out', "CMake's default"],
    [{ run: 'npx knip', 'continue-on-error': true }, 'may fail in CI too'],
    [{ run: 'Get-Item x', shell: 'pwsh' }, 'pwsh'],
    [{ uses: 'some/action@v1' }, 'some/action'],
  ])('is named: %j', async (step, reason) => {
    const declared = await readSteps(['pytest', step], scripts({ image: 'docker build .' }));
    expect(runs(declared)).toEqual(['test: pytest']);
    expect(declared.notRun).toEqual([expect.stringContaining(reason)]);
  });

  it('leaves out what CI does not run on a pull request, or what only passes on a verdict', async () => {
    const declared = await read({
      main: job([
        { if: "needs.changes.outputs.src == 'true' && !github.event.pull_request.draft", run: 'pytest' },
        { if: 'failure()', run: './dump' },
      ]),
      ship: job(['./ship'], { if: "github.ref == 'refs/heads/main'" }),
      done: job([
        { if: "contains(needs.*.result, 'failure')", run: './alarm' },
        { if: 'needs.x.outputs.bad', run: 'echo no\nexit 1' },
      ]),
    });
    expect([runs(declared), declared.notRun]).toEqual([['test: pytest'], []]);
  });
});

describe('workflows', () => {
  it('that run on a push count only where no pull-request workflow checks anything', async () => {
    const tree = {
      '.github/workflows/push.yml': workflow({ a: job(['pytest']) }, { on: ['push'] }),
      '.github/workflows/tag.yml': workflow({ a: job(['mypy']) }, { on: { push: { tags: ['v*'] } } }),
    };
    expect(runs(await readTree(tree))).toEqual(['test: pytest']);
    expect(runs(await readSteps(['npx jest'], tree))).toEqual(['test: npx jest']);
  });

  it('are followed into local actions and reusable workflows, but not for ever', async () => {
    const composite = (steps: object[]): string =>
      stringify({ inputs: { v: { default: '18' } }, runs: { using: 'composite', steps } });
    const called = job([{ uses: './tools', with: { v: '${{ inputs.node }}' } }, 'npx ${{ inputs.runner }}']);
    const declared = await read(
      {
        call: { uses: './.github/workflows/shared.yml', with: { node: 22 } },
        loop: job([{ uses: './loop' }]),
        far: { uses: 'o/r/.github/workflows/x.yml@v1' },
      },
      {
        '.github/workflows/shared.yml': workflow(
          { called },
          { on: { workflow_call: { inputs: { runner: { default: 'jest' } } } } },
        ),
        'tools/action.yml': composite([node('${{ inputs.v }}')]),
        'loop/action.yml': composite([{ uses: './loop' }]),
      },
    );
    expect([runs(declared), tools(declared)]).toEqual([['test: npx jest'], ['nodejs 22']]);
    expect(declared.notRun).toEqual([
      expect.stringContaining('nested over 4 deep'),
      expect.stringContaining('another repository'),
    ]);
  });

  it('give the same with a BOM and CRLF', async () => {
    const text = workflow({ main: job(['npm ci\nnpx eslint \\\n  src\nnpx jest\n']) });
    expect(await readTree({ [CI]: `\uFEFF${text.replaceAll('\n', '\r\n')}` })).toEqual(await readTree({ [CI]: text }));
  });

  const bomb = Array.from({ length: 12 }, (_, at) => `a${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`).join(
    '\n',
  );
  const axes = Object.fromEntries([...'abcdefghijkl'].map((key) => [key, [1, 2, 3, 4, 5, 6, 7, 8]]));
  it.each([
    ['bad YAML', 'on: pull_request\njobs:\n  a: b: c\n', /bad\.yml, line 3, .*Correct the YAML/],
    ['a wrong shape', 'on: pull_request\njobs:\n  a:\n    steps: 3\n', /bad\.yml, line 4, .*jobs\.a\.steps/],
    ['too many bytes', `# ${'x'.repeat(600_000)}`, /over 512 KiB\. Split it/],
    ['an alias bomb', `a0: &a0 [x]\n${bomb}`, /line 2, .*aliases/],
    ['an alias in itself', 'on: pull_request\njobs: &j {a: {strategy: {matrix: *j}}}', /aliases/],
    ['an endless matrix', workflow({ a: job(['mypy'], { strategy: { matrix: axes } }) }), /over 1024 entries/],
  ])('with %s get one sentence, and the rest is read', async (_, text, sentence) => {
    const declared = await readSteps(['pytest'], { '.github/workflows/bad.yml': text });
    expect([runs(declared), declared.notRun]).toEqual([['test: pytest'], [expect.stringMatching(sentence)]]);
  });
});

it.for([
  [['yarn install --ignore-scripts'], true],
  [['npm i -g yarn', 'yarn --frozen-lockfile --ignore-scripts', 'yarn config set a b'], true],
  [['yarn install --ignore-scripts', 'yarn install'], false],
  [['yarn install --ignore-scripts=false'], false],
  [[], false],
])('after %j in CI, our install ignores scripts: %s', async ([steps, isIgnoring]) => {
  const manifest = JSON.stringify({ scripts: { test: 'jest' }, devDependencies: { jest: '29' } });
  const files = filesOf({
    [CI]: workflow({ main: job([...steps, 'yarn test']) }),
    'package.json': manifest,
    'yarn.lock': '',
  });
  const { preparation } = await projectOf(files, parseConfig(undefined), { declared: await readDeclared(files) });
  expect(preparation.setup.some(({ run }) => run === 'yarn install --frozen-lockfile --ignore-scripts')).toBe(
    isIgnoring,
  );
});
