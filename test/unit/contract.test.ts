import { expect, it } from 'vitest';
import {
  contractFrom,
  keepsBehaviour,
  Proposal,
  proposalFrom,
  whyNotCovered,
  whyOutOfProportion,
} from '../../src/domain/contract.ts';
import { contractOf, ticketFrom } from '../../src/domain/records/ticket.ts';

const items = ['Has a button', 'Follows the filter', 'Uses a dot'];
const proposal = {
  title: 'Export invoices',
  type: 'feat',
  dod_items: [1, 3],
  completes: true,
  scope: ['The list can be downloaded'],
  acceptance_criteria: [{ exec: 'npm test' }, { assert: 'The button is labelled' }],
  risk_layer: 'logic',
  surface: 2,
  story_progress: 'An export',
};

it('names items by text and numbers the criteria', () => {
  expect(contractFrom(Proposal.parse(proposal), items)).toMatchObject({
    items: ['Has a button', 'Uses a dot'],
    criteria: [
      { id: 'AC-1', kind: 'exec', text: 'npm test' },
      { id: 'AC-2', kind: 'assert', text: 'The button is labelled' },
    ],
    metadata: { verifiability: 'exec', risk_layer: 'logic', surface: 2 },
  });
});

it('is manual when no criterion is a command', () => {
  const manual = { ...proposal, acceptance_criteria: [{ assert: 'a' }, { assert: 'b' }] };
  expect(contractFrom(manual, items).metadata.verifiability).toBe('manual');
});

it('turns back into its proposal, following items that moved', () => {
  const contract = contractFrom({ ...proposal, new_design: true }, items);
  expect(proposalFrom(contract, items)).toEqual({ ...proposal, new_design: true });
  expect(proposalFrom(contract, items.toReversed()).dod_items).toEqual([3, 1]);
});

const showing = (dod_items, ...shown) =>
  Proposal.parse({
    ...proposal,
    dod_items,
    acceptance_criteria: shown.map((items) => ({ exec: `true ${items}`, items })),
  });

it('needs a criterion for each item that it claims', () => {
  expect(whyNotCovered(showing([1, 2, 3], [1], [1]))).toMatch(/^No criterion shows item 2, 3\./);
  expect(whyNotCovered(showing([1, 3], undefined, undefined))).toMatch(/^No criterion shows item 1, 3\./);
  expect(whyNotCovered(showing([3], [1], undefined))).toMatch(/has 1, which is not in/);
  expect(whyNotCovered(showing([3], undefined, undefined))).toBeUndefined();
  expect(whyNotCovered(showing([1, 2, 3], [1, 3], [2], undefined))).toBeUndefined();
});

it('keeps the items of each criterion in a proposal and in a ticket', () => {
  const linked = showing([1, 3], [3], [1]);
  const contract = contractFrom(linked, items);
  expect(proposalFrom(contract, items)).toEqual(linked);
  expect(contractOf(ticketFrom({ id: 'T-0001', contract, gotchaEntries: [] }))).toEqual(contract);
});

it.each([
  { title: 'two\nlines' },
  { type: 'feature' },
  { dod_items: [] },
  { dod_items: [0] },
  { scope: [] },
  { scope: ['a', 'b', 'c', 'd'] },
  { acceptance_criteria: [{ exec: 'true' }] },
  { acceptance_criteria: [{ exec: 'true', assert: 'both' }, { exec: 'true' }] },
  { acceptance_criteria: [{ exec: ' ' }, { exec: 'true' }] },
  { risk_layer: 'high' },
  { surface: -1 },
])('refuses a proposal with %j', (change) => {
  expect(Proposal.safeParse({ ...proposal, ...change }).error.issues[0].path[0]).toBe(Object.keys(change)[0]);
});

it('expects no failure beforehand only of refactorings and tests', () => {
  expect(['refactor', 'test', 'feat', 'fix'].map((type) => keepsBehaviour({ type }))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

it('refuses six criteria for a small fix, and not for a feature or a large fix', () => {
  const criteria = (length: number) => Array.from({ length }, (_, index) => ({ assert: `Case ${index}` }));
  const small = { ...proposal, type: 'fix', dod_items: [1], surface: 1, acceptance_criteria: criteria(6) };
  const why = (changes: object) => whyOutOfProportion(Proposal.parse({ ...small, ...changes }));
  expect(why({})).toContain('at most 5 criteria');
  for (const changes of [{ acceptance_criteria: criteria(5) }, { type: 'feat' }, { surface: 4 }, { dod_items: [1, 2] }])
    expect(why(changes)).toBeUndefined();
});
