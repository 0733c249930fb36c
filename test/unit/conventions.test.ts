import { describe, expect, test } from 'vitest';
import { commitlintConvention } from '../../src/domain/conventions/commitlint.ts';
import { combined } from '../../src/domain/conventions/convention.ts';
import { habitsIn, scopeFor } from '../../src/domain/conventions/history.ts';
import { rulesStatedIn } from '../../src/domain/conventions/refusal.ts';
import { semanticConvention } from '../../src/domain/conventions/semantic.ts';
import { subjectIn } from '../../src/domain/conventions/subject.ts';

const TEXT = 'Read API keys from `Keys.json`';
const worded = (convention = {}, text = TEXT) =>
  subjectIn(convention, { type: 'feat', text, scope: convention.needsScope ? 'api' : undefined });
const LOWER = 'feat: read API keys from `Keys.json`';

describe('history', () => {
  test.for([
    [['fix: mend it', 'feat(ui): add it'], LOWER],
    [['fix(db): Mend it', 'feat(ui)!: Add it'], `feat(api): ${TEXT}`],
    [['Mend it', 'Add it (#12)'], TEXT],
    [['net/http: mend it', 'cmd: add it'], 'api: read API keys from `Keys.json`'],
    [['[ui] Mend it', '[db] Add it'], `[api] ${TEXT}`],
    [['ABC-12: Mend it', '[ABC-13] Add it'], TEXT],
    [['Mend it', 'feat: add it'], `feat: ${TEXT}`],
  ])('%j gives %s', ([subjects, title]) => {
    expect(worded(habitsIn(Array(6).fill(subjects).flat()))).toBe(title);
  });

  test('a few commits show no habit', () => expect(habitsIn(['Start', 'Add it'])).toEqual({}));

  const history = [
    { subject: 'fix(parser): mend it', paths: ['src/read.js'] },
    { subject: 'fix(deps): bump', paths: ['package.json'] },
    { subject: 'fix(deps): bump', paths: ['package.json'] },
  ];
  test.for([
    [undefined, ['src/read.js'], 'parser'],
    [undefined, ['src/write.js'], 'parser'],
    [undefined, ['packages/cli/src/a.js'], 'cli'],
    [['core', 'web'], ['apps/web/a.js'], 'web'],
    [['core', 'deps'], ['src/read.js'], 'deps'],
    [['core', 'web'], ['src/read.js'], 'core'],
  ])('of the scopes %j, %j has %s', ([scopes, paths, scope]) => {
    expect(scopeFor({ scopes }, paths, history)).toBe(scope);
  });
});

describe('commitlint', () => {
  const of = (files: object, isInCi = false) => commitlintConvention(new Map(Object.entries(files)), isInCi);
  const script = `export default {
    extends: ['@commitlint/config-conventional'],
    rules: {
      // 'header-max-length': [2, 'always', 20],
      'type-enum': [
        RuleConfigSeverity.Error,
        'always',
        [
          'feature', // what's new
          'fix',
        ],
      ],
      'scope-empty': [2, 'never'],
      'scope-enum': async () => [2, 'always', await packages()],
      "subject-case": [0],
    },
  };`;
  test.for([
    [{ 'commitlint.config.js': "module.exports = { extends: ['@commitlint/config-conventional'] }" }, LOWER],
    [{ 'package.json': '{\n\t"commitlint": {"extends": ["@commitlint/config-angular"]}\n}' }, LOWER],
    [{ 'package.json': '{}', 'commitlint.config.ts': script }, `feature(api): ${TEXT}`],
    [{ '.commitlintrc.yml': 'rules:\n  header-max-length: [2, always, 22]' }, 'feat: Read API keys…'],
    [{ '.commitlintrc': '{"rules": {"header-max-length": [1, "always", 22]}}' }, `feat: ${TEXT}`],
    [{ '.commitlintrc': 'rules: {subject-case: [2, always, lower-case]}' }, 'feat: read api keys from `Keys.json`'],
    [{ '.commitlintrc': 'rules: {type-empty: [2, always]}' }, TEXT],
    [{ '.commitlintrc.json': '{"rules": [' }, `feat: ${TEXT}`],
  ])('set-up %# gives its title', ([files, title]) => expect(worded(of(files))).toBe(title));

  test('its action has a preset of its own', () => {
    expect([of({ 'package.json': '{}' }), worded(of({}, true))]).toEqual([undefined, LOWER]);
  });

  test('no capital and no full stop are left for the preset to refuse', () => {
    expect(worded(of({}, true), 'API keys are read.')).toBe('feat: api keys are read');
  });
});

describe('semantic-pull-request', () => {
  const workflow = (inputs: string) =>
    `jobs:\n  other: {uses: ./a.yml}\n  main:\n    steps:\n      - uses: amannn/action-semantic-pull-request@v5\n        with: {${inputs}}\n`;
  test.for([
    ['', `feat: ${TEXT}`],
    ['types: "Feature\\nFix\\n", requireScope: true', `Feature(api): ${TEXT}`],
    ['subjectPattern: "^(?![A-Z]).+$"', LOWER],
    ['subjectPattern: "("', `feat: ${TEXT}`],
  ])('the inputs {%s} give %s, whatever the history', ([inputs, title]) => {
    expect(worded(combined({ form: 'plain' }, semanticConvention(undefined, [workflow(inputs)])))).toBe(title);
  });

  test('the App’s file counts, and two tools are both met', () => {
    const app = semanticConvention('types: [add, enhancement]', []);
    expect(worded(combined({ types: ['feat', 'add'] }, app))).toBe(`add: ${TEXT}`);
    expect(semanticConvention('enabled: false', [])).toEqual({});
  });
});

test.for([
  [
    'Unknown release type "feat" found in pull request title "x".\n\nAvailable types:\n - fix\n - feature',
    `feature: ${TEXT}`,
  ],
  ['No scope found in pull request title "x". Scope must match one of: api, db.', `feat(api): ${TEXT}`],
  ['The subject "X" found in pull request title "x" doesn\'t match the configured pattern "^[a-z].+$".', LOWER],
  ["Please ensure that the subject doesn't start with an uppercase character.", LOWER],
  ['✖   subject must not be sentence-case, start-case, pascal-case, upper-case [subject-case]', LOWER],
  [
    '✖   header must not be longer than 22 characters, current length is 36 [header-max-length]',
    'feat: Read API keys…',
  ],
  ['✖   type must be one of [bug, enhancement] [type-enum]', `enhancement: ${TEXT}`],
  ['The PR title must name a Jira ticket', `feat: ${TEXT}`],
])('the refusal %j gives %s', ([refusal, title]) => expect(worded(rulesStatedIn(refusal))).toBe(title));
