import { expect, test } from 'vitest';
import { redactHeldOut } from '../../src/workflows/sprint/held-out.ts';

test('a diagnosis loses what only the held-out tests have, and keeps what the implementer can see', () => {
  const source = `check(slug("Crème brûlée"), 'creme-brulee'); check(status(12.75), 404); check(size('a'), 12);`;
  const heldOut = { files: new Map([['test/more.js', source]]), values: [] };
  const diagnosis = 'In test/more.js, Crème brûlée should give creme-brulee, 12.75 a 404, and a size 12.';
  expect(redactHeldOut(diagnosis, heldOut, 'AC-1: an unknown price gives 404')).toBe(
    'In [held out], [held out] should give [held out], [held out] a 404, and a size 12.',
  );
});
