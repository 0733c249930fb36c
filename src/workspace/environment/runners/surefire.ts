import type { Reported, Runner } from '../test-results/runner.ts';

const LEVEL = String.raw`^(?:\[(?:INFO|WARNING|ERROR)\] )?`;
const RUNNING = new RegExp(String.raw`${LEVEL}Running ([\w.$]+)$`);
const RESULT = new RegExp(
  String.raw`${LEVEL}(?!Tests run:)(\S.*?)(?:(?: --| ) Time elapsed: [\d.,]+ s(?:ec)?( +<<< \w+!)?|(?<=\)|\.\w+) (skipped))$`,
);
const TOTALS = String.raw`Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?`;
const SUMMARY = new RegExp(String.raw`${LEVEL}(?:${TOTALS}|No tests to run\.|Tests are skipped\.)$`, 'gm');

export const surefire: Runner = {
  results(lines) {
    let running: string | undefined;
    return lines.flatMap((line): Reported[] => {
      running = line.match(RUNNING)?.[1] ?? running;
      const [, name, failed, skipped] = line.match(RESULT) ?? [];
      if (!name || !running) return [];
      // Version 3 writes `pkg.Class.method`. Version 2 writes `method(pkg.Class)`, or for JUnit 5 only the method.
      const qualified = name.replace(/^(.*)\(((?:\w+\.)+[\w$]+)\)$/, '$2.$1');
      const [, owner = running, title = qualified] = qualified.match(/^((?:[\w$]+\.)*[\w$]+)\.(.*)$/) ?? [];
      return [{ id: `${owner}.${title}`, title, outcome: failed ? 'failed' : skipped ? 'skipped' : 'passed' }];
    });
  },
  counts: (output) =>
    [...output.matchAll(SUMMARY)].map((match) => {
      const [total = 0, failures = 0, errors = 0, skipped = 0] = match.slice(1).map((count) => Number(count ?? 0));
      return { passed: total - failures - errors - skipped, failed: failures + errors, skipped };
    }),
  signs: {
    missingCommand: [
      /^\[ERROR\] (.*there is no POM in this directory|No plugin found for prefix|Unknown lifecycle phase|.*could not be resolved)/m,
    ],
    noTests: [/^\[ERROR\] Failed to execute goal .*: No tests (matching pattern ".*" )?were executed/m],
    compileError: [/^\[ERROR\] COMPILATION ERROR/m],
  },
};
