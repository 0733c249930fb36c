import type { Result } from './row.ts';

const figure = (value: number, unit: string): string => {
  const digits = value.toLocaleString(
    'en',
    value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
  return /^[×%]?$/.test(unit) ? digits + unit : `${digits} ${unit}`;
};

const cellsOf = ({ measure, value, unit, limit, bound, holds, raw }: Result): string[] => [
  measure,
  raw ? figure(raw.ours, raw.unit) : '',
  raw ? `${raw.beside}: ${figure(raw.baseline, raw.unit)}` : '',
  figure(value, unit),
  `${bound === 'atMost' ? '≤' : '≥'} ${figure(limit, unit)}`,
  holds ? 'yes' : 'no',
];

const HEADINGS = ['Measure', 'Ours', 'Beside', 'Result', 'Limit', 'Holds'];

export const tableOf = (results: Result[]): string =>
  [HEADINGS, HEADINGS.map(() => '---'), ...results.map(cellsOf)].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
