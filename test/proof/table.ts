import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { gatesNeeded, openEvidence } from '../../src/gates/change.ts';
import type { GateResult } from '../../src/gates/proof/results.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';
import { type Dialect, prove, type Sprint } from './stage.ts';

export interface Row extends Sprint {
  /** The first gate that fails. Absent for a change that must reach a pull request. */
  caughtBy?: string;
  /** In the summary of the gate that fails, or of any gate where none does. */
  says?: RegExp;
  /** On the Not proved list. */
  lists?: RegExp[];
  /** Paths that the write policy refuses. */
  drops?: string[];
}

const transcript = (gates: GateResult[]): string =>
  gates
    .flatMap(({ gate, passed, summary, evidence }) => [
      `${gate}: ${summary}`,
      ...(passed ? [] : evidence.map(({ command, stdout, stderr }) => `$ ${command}\n${stdout}\n${stderr}`)),
    ])
    .join('\n');

/** One test for each row. A missing toolchain is a skip on a developer's machine, and a failure in CI. */
export function table(title: string, dialect: Dialect, rows: Record<string, Row>, settings = {}): void {
  const missing = dialect.needs.filter((program) => spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0);
  if (missing.length > 0) {
    test(`${dialect.name}: ${title}`, ({ skip }) => {
      const reason = `${missing.join(' and ')} must be installed`;
      if (process.env.CI) throw new Error(reason);
      skip(reason);
    });
    return;
  }

  describe(`${dialect.name}: ${title}`, () => {
    let fixture: WorkspaceFixture;
    beforeAll(async () => {
      fixture = await workspaceFixture(settings);
    });
    afterAll(() => fixture.dispose());

    for (const [name, row] of Object.entries(rows)) {
      test.concurrent(name, { timeout: 600_000 }, async ({ expect }) => {
        const { gates, dropped, claim } = await prove(fixture, dialect, row);
        const failed = gates.find(({ passed }) => !passed);
        expect(failed?.gate, transcript(gates)).toBe(row.caughtBy);
        expect(dropped).toEqual(row.drops ?? []);
        if (row.says) expect(failed?.summary ?? transcript(gates)).toMatch(row.says);
        for (const pattern of row.lists ?? [])
          expect(gates.flatMap((gate) => gate.notProved).join('\n')).toMatch(pattern);
        if (!failed) expect(gates.map(({ gate }) => gate)).toEqual(gatesNeeded(claim?.plan));
        expect(JSON.stringify(openEvidence(gates))).not.toMatch(/deducts|90, 13|held[._]|HeldTest/i);
      });
    }
  });
}
