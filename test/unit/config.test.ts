import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { configJsonSchema } from '../../scripts/config-schema.ts';
import { Config, MODEL_KEYS, parseConfig } from '../../src/domain/config/config.ts';
import { keysOf } from '../../src/domain/config/yaml-settings.ts';
import { matcher } from '../../src/domain/globs.ts';
import { Problem } from '../../src/domain/problem.ts';
import { RiskLayer } from '../../src/domain/tier.ts';

const docs = readFileSync('docs/configuration.md', 'utf8');
const example = /```yaml\n(.*?)```/s.exec(docs)[1];

describe('parseConfig', () => {
  it.each([undefined, '', '# nothing yet\n', '---\n', 'budget:\nsetup:\nenv:\n'])(
    'fills in every default for %j',
    (text) => {
      expect(parseConfig(text)).toEqual({
        label: 'generate',
        branchTemplate: 'ticket-{id}-{slug}',
        effort: {},
        env: {},
        services: {},
        protectedPaths: [],
        riskPaths: { auth: expect.any(Array), migration: expect.any(Array) },
        secretsAllowedIn: [],
        coldStart: 'floor',
        contract: { approval: 'auto' },
        autoContinue: true,
        models: {},
        budget: { usd: 10, minutes: 120, dailyUsd: 50 },
        proof: { hunkMinutes: 2 },
        prove: { labels: [], authors: [] },
        pullRequest: { draft: false, labels: [], reviewers: [], signOff: false },
        allowedBots: [],
        dev: { maxDepth: 3 },
      });
    },
  );

  it('takes the short forms', () => {
    const text = 'coldStart: off\nsetup: npm ci\nchecks: {test: npm test}\nbudget: {usd: 2}\nriskPaths: {db: sql/}';
    const config = parseConfig(text);
    expect(config).toMatchObject({
      coldStart: 'off',
      setup: ['npm ci'],
      checks: { test: { run: 'npm test' } },
      budget: { usd: 2, minutes: 120 },
    });
    expect(config.riskPaths).toEqual({ db: ['sql/'] });
  });

  it('keeps variables as they are written', () => {
    const { env } = parseConfig('env:\n  PORT: 8080\n  PYTHON: 3.10\n  UMASK: 0022\n  DEBUG: True\n  EMPTY:\n');
    expect(env).toEqual({ PORT: '8080', PYTHON: '3.10', UMASK: '0022', DEBUG: 'True', EMPTY: '' });
  });

  it('gives a value that survives JSON and a second parse', () => {
    const config = parseConfig(example);
    expect(Config.parse(JSON.parse(JSON.stringify(config)))).toStrictEqual(config);
  });

  it.each([
    ['a byte order mark', (text) => `\uFEFF${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['CR', (text) => text.replaceAll('\n', '\r')],
    ['no-break spaces', (text) => text.replace(/^ +|(?<=:) |$/gm, (spaces) => '\u00A0'.repeat(spaces.length || 1))],
  ])('reads a file with %s', (_, save) => {
    expect(parseConfig(save(example))).toEqual(parseConfig(example));
  });

  it('sees risk in auth and migration paths, and not in their lookalikes', () => {
    const isRisky = matcher(Object.values(parseConfig('').riskPaths).flat());
    const risky = ['src/auth/login.ts', 'auth.py', 'app/migrations/0001.py', 'db/migrate/1_users.rb'];
    expect([...risky, 'src/author.ts', 'AUTHORS', 'docs/auth.md', 'docs/auth/index.md'].filter(isRisky)).toEqual(risky);
  });

  it.each([
    ['label: go\nbugdet: {}', 'line 2: `bugdet` is not a known key. Did you mean `budget`?'],
    ['budget:\n  usd: 1\n  minuts: 3', 'line 3: `budget.minuts` is not a known key. Did you mean `budget.minutes`?'],
    ['approval: required', 'Did you mean `contract.approval`?'],
    [
      'checks:\n  a:\n    run: x\n    path: y',
      'line 4: `checks.a.path` is not a known key. Did you mean `checks.a.paths`?',
    ],
    ['models:\n  testr: m', 'line 2: `models.testr` is not a known key. Did you mean `models.tester`?'],
    ['riskPaths:\n  migrations: x', 'Did you mean `riskPaths.migration`?'],
    ['coldStart: flor', 'Did you mean `floor`?'],
    ['coldStart: false', 'Did you mean `off`?'],
    ['\nbudget:\n  usd: ten', 'line 3: `budget.usd` must be a number. Write it without quotes'],
    ['baseBranch: 1.10', 'must be text. Put it in quotes'],
    ['budget: {usd: 0}', '`budget.usd` must be more than 0'],
    ['budget: {usd: .inf}', '`budget.usd` must be a number'],
    ['autoContinue: no', '`autoContinue` must be true or false'],
    ['setup:\n  - a\n  - [b]', 'line 3: `setup.1` must be text'],
    ['setup:\n  - a\n  -\n', 'line 3: `setup.1` is missing'],
    ['services:\n  db:\n    run: x', 'line 2: `services.db.ready` is missing'],
    ['env:\n  A-B: 1', 'line 2: `env.A-B` must be a variable name'],
    ['checks: {a: {run: x, cwd: ../up}}', 'must be a folder inside the repository'],
    ['branchTemplate: work-{slug}', 'must contain {id}'],
    ['branchTemplate: a-{id}-{title}', 'may use only {id} and {slug}'],
    ['baseBranch: --upload-pack=x', 'must be a valid branch name'],
    ['- label', 'line 1: the file must be a map'],
    [`setup: [&a x${', *a'.repeat(501)}]`, 'line 1: there are more than 500 aliases'],
    ['label: a\nlabel: b', 'line 2: `label` comes twice'],
    ['env:\n  A: 1\n  "A": 2\nbudget: {usd: 1}', 'line 3: `A` comes twice'],
    [`setup:\n${'- '.repeat(20_000)}a\nlabel: a`, 'not valid YAML'],
    ['budget:\n\tusd: 1', 'line 2: not valid YAML'],
    ['testPaths:\n  - **/*.test.ts', 'line 2: not valid YAML'],
    ['testPaths:\n  - a\n  - !a/b', 'line 3: not valid YAML'],
    ['l\0a\0', 'is not UTF-8 text'],
    ['#'.repeat(65 * 1024), 'larger than 64 KiB'],
  ])('explains mistake %#', (text, message) => {
    expect(() => parseConfig(text)).toThrow(Problem);
    expect(() => parseConfig(text)).toThrow(message);
  });

  it('lists every mistake at once, in order', () => {
    expect(() => parseConfig('lable: a\nautoContinue: 1')).toThrow(/line 1: `lable`.*\n.*line 2: `autoContinue`/);
  });
});

describe('what is published', () => {
  const published = JSON.parse(readFileSync('sprintwright.schema.json', 'utf8'));

  it('has a current schema (npx tsx scripts/write-schema.ts)', () => {
    expect(published).toEqual(configJsonSchema());
  });

  it('has a schema that takes the documented example and refuses an unknown key', () => {
    const isValid = new Ajv({ strict: false }).compile(published);
    expect([isValid(parse(example)), isValid({}), isValid({ lable: 'a' })]).toEqual([true, true, false]);
  });

  it('documents exactly the keys of the schema', () => {
    const documented = [...docs.matchAll(/^\| `([\w.<>]+)` \|/gm)].map(([, key]) => key.replace('<name>', '*'));
    const keys = keysOf(published).map((path) => path.join('.'));
    const isLeaf = (key) => !keys.some((other) => other.startsWith(`${key}.`));
    const leaves = keys.filter(isLeaf).map((key) => key.replace(/^(effort|models|riskPaths)\..*/, '$1.*'));
    expect(documented.toSorted()).toEqual([...new Set(leaves)].toSorted());
    expect([...MODEL_KEYS, ...RiskLayer.options].filter((name) => !docs.includes(`\`${name}\``))).toEqual([]);
  });
});
