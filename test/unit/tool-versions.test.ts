import { expect, test } from 'vitest';
import { choose, fits, loosenings, parseRange } from '../../src/workspace/environment/toolchains/versions.ts';

test.for([
  ['22', '22.3.1', '2.2'],
  ['v20', '20.0.0', '21.0.0'],
  ['20.x', '20.11.1', '200.1'],
  ['3.1.*', '3.1.4', '3.12.0'],
  [' >= 3.12 , < 4 ', '3.13.0', '4.0.0'],
  ['>=18 <21', '20.9.0', '21.0.0'],
  ['^20.11', '20.19.0', '20.10.0'],
  ['^0.4.1', '0.4.9', '0.5.0'],
  ['~3.11.2', '3.11.9', '3.12.0'],
  ['~=3.11', '3.13.0', '4.0.0'],
  ['~> 3.2.1', '3.2.5', '3.3.0'],
  ['18 - 20', '20.5.0', '21.0.0'],
  ['^18 || >=22', '24.0.0', '20.0.0'],
  ['>=3.9,!=3.11.*', '3.12.1', '3.11.2'],
  ['<4', '3.0', 'unknown'],
])('%s takes %s and not %s', ([text, good, bad]) => {
  expect([fits(parseRange(text), good), fits(parseRange(text), bad)]).toEqual([true, false]);
});

test.for(['', 'latest', '--channel=x', "1'][channel='x", '22|', '>=', '1.'.repeat(100).concat('1')])(
  '%s is no version',
  (text) => {
    expect(parseRange(text)).toBeUndefined();
  },
);

test.for([
  ['>=3.13', ['3.13.2', '3.13.1']],
  ['>=3.8', ['3.12.9']],
  ['*', ['3.12.9']],
  ['<3.12', ['3.9.1']],
  ['3.99|3.14|3.12', ['3.14.0']],
  ['3.13.1', ['3.13.1']],
  ['3.13.7', ['3.13.2', '3.13.1']],
  ['3.15.0', undefined],
] as const)('for %s, the releases to install are %j', ([text, expected]) => {
  const offered = ['3.9.1', '3.13.1', '3.13.2', '3.12.9', '3.14.0', '3.15.0rc1'];
  const choices = loosenings(parseRange(text), 2).map((range) =>
    choose(range, offered, { lineLength: 2, established: '3.12' }),
  );
  expect(choices.find((versions) => versions.length > 0)).toEqual(expected);
});
