import { countsIn, type Outcome, type Runner, reported } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { ok: 'passed', ignored: 'skipped' };
const TARGET = /^ +Running (?:unittests )?(.+) \(.*\/(\w+)-[0-9a-f]+\)$/;
const RESULT = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b|^(\S+) --- FAILED$/;
const DOC_TEST = / ?\(line \d+\)/;

export const cargoTest: Runner = {
  results(lines) {
    // Cargo names each test program on stderr, and the programs report on stdout in the same order.
    const targets = lines.flatMap((line) => {
      const [, path, crate] = line.match(TARGET) ?? [];
      return path ? [path.startsWith('src/') ? `${crate} ${path}` : path] : [];
    });
    let program = -1;
    return lines.flatMap((line) => {
      if (/^running \d+ tests?$/.test(line)) program++;
      const [, listed, word = '', quietlyFailed] = line.match(RESULT) ?? [];
      const name = listed ?? quietlyFailed;
      if (!name || program < 0) return [];
      const path = DOC_TEST.test(name) ? [name.replace(DOC_TEST, '')] : [targets[program] ?? '', name];
      return reported(path, OUTCOMES[word] ?? 'failed');
    });
  },
  counts: (output) =>
    countsIn(output, /^test result: .*/gm, { passed: 'passed', failed: 'failed', skipped: 'ignored' }),
  signs: {
    missingCommand: [
      /^error: (no such command: |could not find `Cargo\.toml`|unexpected argument |toolchain .* is not installed)/m,
    ],
    noTests: [/^error: (no test target |no library targets found|package ID specification )/m],
    compileError: [/^error(\[E\d+\]: |: could not compile )/m],
  },
};
