import { type Outcome, type Reported, reported } from './runner.ts';

export interface Point {
  indent: number;
  path: string[];
  outcome: Outcome;
  isWhole?: boolean;
}

/** For runners that print a suite's result after its tests. A suite is a result only if it fails on its own. */
export function closedBySuites(points: Point[]): Reported[] {
  const done: Point[] = [];
  for (const point of points) {
    const children = done.slice(done.findLastIndex(({ indent }) => indent <= point.indent) + 1);
    const isExplained = point.outcome !== 'failed' || children.some(({ outcome }) => outcome === 'failed');
    for (const child of children) Object.assign(child, { indent: point.indent, path: [...point.path, ...child.path] });
    if (children.length === 0 || !isExplained) done.push(point);
  }
  return done.map(({ path, outcome, isWhole }) => reported(path, outcome, isWhole));
}

/** For runners that print a suite's title above its tests, further left. */
export class Outline {
  private open: { indent: number; title: string }[] = [];

  above(indent: number): string[] {
    this.open = this.open.filter((suite) => suite.indent < indent);
    return this.open.map((suite) => suite.title);
  }

  enter(indent: number, title: string): void {
    this.above(indent);
    this.open.push({ indent, title });
  }
}

export const indentOf = (line: string): number => line.length - line.trimStart().length;
