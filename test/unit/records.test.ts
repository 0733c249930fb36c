import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CommitType, contractFrom } from '../../src/domain/contract.ts';
import { Problem } from '../../src/domain/problem.ts';
import { branchName, formatId, highestId } from '../../src/domain/records/ids.ts';
import { writeRecord } from '../../src/domain/records/records.ts';
import { readSprintRecord, sprintPath } from '../../src/domain/records/sprint-record.ts';
import { contractOf, readTicket, Ticket, ticketFrom, ticketPath } from '../../src/domain/records/ticket.ts';

const fileAt = (path) => readFileSync(`test/cases/${path.slice(1)}`, 'utf8');
const ticket = (id) => readTicket(fileAt(ticketPath(id)), ticketPath(id));
const facts = {
  id: 'T-0002',
  storyId: 'S-02',
  status: 'done',
  branch: 'work',
  createdAt: '2026-12-24T00:00:00Z',
  updatedAt: '2026-12-25T00:00:00Z',
  storyIssueNumber: 4,
  specReference: null,
  gotchaEntries: [],
};

describe("the plugin's files", () => {
  it.each([
    [ticketPath('T-0002'), readTicket],
    [ticketPath('T-0007'), readTicket],
    [sprintPath('S-0005'), readSprintRecord],
  ])('%s is written back whole, also when saved on Windows', (path, read) => {
    const text = fileAt(path);
    expect(writeRecord(read(text, path))).toBe(text);
    expect(writeRecord(read(`\uFEFF${text.replaceAll('\n', '\r\n')}`, path))).toBe(text);
  });

  it('keep their order through the schema', () => {
    expect(writeRecord(Ticket.parse(ticket('T-0002')))).toBe(fileAt(ticketPath('T-0002')));
  });

  it('give their contract', () => {
    expect(contractOf(ticket('T-0007'))).toMatchObject({
      scope: ['List the plots that nobody rents this season', "Give each plot's size and yearly fee"],
      criteria: [
        { id: 'AC-1', kind: 'exec', text: 'pnpm vitest run test/free-plots.test.ts' },
        { id: 'AC-2', kind: 'exec', text: 'pnpm tsc --noEmit' },
        { id: 'AC-3', kind: 'assert', text: 'Plot 2 is listed before plot 10' },
      ],
      metadata: { verifiability: 'exec', risk_layer: 'api', surface: 4 },
      storyProgress: 'S-01 gains its list of free plots, with sizes and fees.',
    });
  });

  it('give a contract with no metadata when they are of the older kind', () => {
    expect(contractOf(ticket('T-0002'))).toEqual({
      title: 'Water rota',
      type: 'feat',
      items: [],
      completes: false,
      scope: [expect.stringMatching(/^As a gardener/)],
      criteria: [
        { id: 'AC-1', kind: 'assert', text: 'The rota names one plot for each week of the season' },
        { id: 'AC-2', kind: 'assert', text: 'Two gardeners can swap weeks' },
      ],
      storyProgress: '',
      newDesign: false,
    });
  });

  it('keep their fields and wording when a sprint runs them', () => {
    const stored = ticket('T-0002');
    const updated = ticketFrom({ ...facts, contract: contractOf(stored), stored });
    expect(updated).toMatchObject({ ...stored, status: 'done', branch: 'work', updated_at: facts.updatedAt });
    expect(Object.keys(updated).slice(0, 12)).toEqual(Object.keys(stored));
    expect(contractOf(updated)).toEqual(contractOf(stored));
  });

  it('get a new body when the contract was renegotiated', () => {
    const stored = ticket('T-0002');
    const contract = { ...contractOf(stored), type: 'fix', scope: ['Only swaps'] };
    expect(contractOf(ticketFrom({ ...facts, contract, stored }))).toEqual(contract);
  });

  it.each(['feat:\u00A0Water\u00A0rota', '\u001B[32mfeat: Water\nrota\u001B[0m\0'])(
    'may have the title %j',
    (title) => {
      expect(contractOf({ ...ticket('T-0002'), title }).title).toBe('Water rota');
    },
  );

  it('may put a command in backticks', () => {
    const body = '## Acceptance Criteria\r\n* [ ] **exec**: `npm test`\r\n';
    expect(contractOf({ ...ticket('T-0007'), body }).criteria).toEqual([
      { id: 'AC-1', kind: 'exec', text: 'npm test' },
    ]);
  });
});

it('gets any contract back from its ticket', () => {
  const parts = ['a', ' ', '\n', '\t', '- ', '## Scope', '`', '\\', 'exec: ', '[ ] ', 'fix: ', '**', '\uFFFD'];
  const words = fc.array(fc.constantFrom(...parts), { maxLength: 8 }).map((chosen) => chosen.join('').trim() || 'a');
  const proposals = fc.record({
    title: words.map((title) => title.replace(/\s+/g, ' ')),
    type: fc.constantFrom(...CommitType.options),
    completes: fc.boolean(),
    scope: fc.array(words, { minLength: 1, maxLength: 3 }),
    acceptance_criteria: fc.array(fc.oneof(fc.record({ exec: words }), fc.record({ assert: words })), { maxLength: 3 }),
    story_progress: words,
    new_design: fc.boolean(),
  });
  const holds = fc.property(proposals, (proposal) => {
    const contract = contractFrom({ ...proposal, dod_items: [1], risk_layer: 'ui', surface: 1 }, ['An item']);
    expect(contractOf(readTicket(writeRecord(ticketFrom({ ...facts, contract })), 'ticket'))).toEqual(contract);
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
});

it.each([
  ['{"ticket_id": ', 'is not JSON'],
  ['[]', 'its content is wrong'],
  ['null', 'its content is wrong'],
  ['{"ticket_id": "T-0001", "title": 3}', 'title is wrong'],
  ['{"title": "caf\uFFFD"}', 'is not UTF-8 text'],
])('names the file when it cannot read %j', (text, cause) => {
  expect(() => readTicket(text, 'T.json')).toThrow(Problem);
  expect(() => readTicket(text, 'T.json')).toThrow(new RegExp(`^T.json .*${cause}`));
});

describe('ids', () => {
  it('have four digits or more', () => {
    expect([formatId('T', 7), formatId('S', 12345)]).toEqual(['T-0007', 'S-12345']);
  });

  it('count from the highest in paths and branches', () => {
    const names = [ticketPath('T-0007'), sprintPath('S-0050'), 'ticket-T-0012-undo-T-9000', 'JET-5000', 'S-99', 'main'];
    expect([highestId('T', names), highestId('S', names), highestId('T', [])]).toEqual([12, 50, 0]);
  });

  it.each([
    ['ticket-{id}-{slug}', 'Gardeners can list the free plots', 'ticket-T-0007-gardeners-can-list-the-free-pl'],
    ['ticket-{id}-{slug}', `${'a'.repeat(29)} b`, `ticket-T-0007-${'a'.repeat(29)}`],
    ['ticket-{id}-{slug}', "Café's $(ＣＳＶ) ../", 'ticket-T-0007-cafes-csv'],
    ['ticket-{id}-{slug}', '下書き保存', 'ticket-T-0007'],
    ['feature/{slug}-{id}', '🎉', 'feature/T-0007'],
    ['{id}/{slug}', '', 'T-0007'],
  ])('name a branch from %s and %j', (template, title, branch) => {
    expect(branchName(template, 'T-0007', title)).toBe(branch);
  });
});
