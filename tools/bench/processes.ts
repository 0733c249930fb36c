import { readdirSync, readFileSync } from 'node:fs';

export function readIfAlive(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** A process and all below it, those in sandboxes too. */
export function processesUnder(top: number): number[] {
  const pids = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? Number(name) : []));
  const parents = pids.map((pid) => Number(/\) \S (\d+)/.exec(readIfAlive(pid, 'stat'))?.[1]));
  const under = (parent: number): number[] => [
    parent,
    ...pids.filter((_, at) => parents[at] === parent).flatMap(under),
  ];
  return under(top);
}
