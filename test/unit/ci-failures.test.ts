import { expect, test } from 'vitest';
import { failingPart } from '../../src/adapters/github/api/failed-checks.ts';
import { whyNotRepaired } from '../../src/domain/ci-failures.ts';

const EXIT = '##[error]Process completed with exit code 1.';
const why = (name: string, text: string, { isLog = true, ...more } = {}) =>
  whyNotRepaired({ name, needsAction: false, failsOnBase: false, report: { text, isLog }, ...more });

test.for([
  ['Validate PR title', 'title'],
  ['Semantic Pull Request', 'title'],
  ['commitlint', 'commits'],
  ['Lint commit messages', 'commits'],
  ['license/cla', 'cla'],
  ['EasyCLA', 'cla'],
  ['DCO', 'dco'],
  ['check-labels', 'labels'],
  ['Require approvals', 'approval'],
  ['test (labels)', undefined],
  ['title-bar tests', undefined],
  ['sign', undefined],
  ['check messages', undefined],
  ['Dependency Review', undefined],
  ['lint', undefined],
])('a check named %s fails because of: %s', ([name, cause]) => expect(why(name, `a.js: bad\n${EXIT}`)).toBe(cause));

test.for([
  ['##[error]No release type found in pull request title "Add it".', 'title'],
  [`##[group]Run echo "Add it" | npx commitlint\n✖   type may not be empty [type-empty]\n${EXIT}`, 'title'],
  [`⧗   input: Add it\n✖   type may not be empty [type-empty]\n\n✖   found 1 problems\n${EXIT}`, 'commits'],
  ['##[error]Committers of Pull Request number 3 have to sign the CLA', 'cla'],
  [`Commit abc is missing a Signed-off-by line\n${EXIT}`, 'dco'],
  ['##[error]Label error. Requires exactly 1 of: major, minor. Found: ', 'labels'],
  ['##[error]This pull request needs 2 approvals', 'approval'],
  ['##[error]Input required and not supplied: token', 'secrets'],
  [`Error: NPM_TOKEN is not set\n${EXIT}`, 'secrets'],
  ['##[error]The runner has received a shutdown signal.\n##[error]The operation was canceled.', 'runner'],
  [EXIT, 'silent'],
  [`not ok 1 - says that NPM_TOKEN is not set\n${EXIT}`, undefined],
  [`warning: CODECOV_TOKEN is not set\n${'compiling\n'.repeat(9)}a.c:1: error: no such type\n${EXIT}`, undefined],
  [`  3:1  error  A form label must have a control\n${EXIT}`, undefined],
])('the log %j fails because of: %s', ([log, cause]) => expect(why('build', log)).toBe(cause));

test.for([
  ['', 'silent'],
  ['Your tests failed on CircleCI', 'silent'],
  ['Build #412 failed (3 minutes, 2 seconds)', 'silent'],
  ['Process completed with exit code 1.', 'silent'],
  ['The hosted runner lost communication with the server.', 'runner'],
  ['src/pay.js:3: Unused variable: requires approval', undefined],
  ['62% of diff hit (target 90%)', undefined],
])('with no log, %j fails because of: %s', ([text, cause]) => expect(why('build', text, { isLog: false })).toBe(cause));

test('the base, or a wanted action, rules a repair out, but a title is ours whatever the base did', () => {
  expect(why('build', 'a.js: bad', { failsOnBase: true })).toBe('base');
  expect(why('build', 'a.js: bad', { needsAction: true })).toBe('action');
  expect(why('PR title', '', { failsOnBase: true })).toBe('title');
});

test('a log keeps every line of its last error', () => {
  const error = '##[error]Unknown release type.\n\nAvailable types:\n - fix\n - feature';
  expect(failingPart(`${error}\nCleaning up orphan processes\n`)).toBe(error);
});
