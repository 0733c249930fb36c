import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { cut, oneLine } from '../domain/text/text.ts';
import type { SandboxSettings } from '../workspace/sandbox/settings.ts';

const LONGEST_STEP = 120;

/** Subjects and output are the repository's, and must not steer a terminal. */
export const harmless = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n]/gu, ' ');

export const printStep = (step: string): void => console.error(harmless(cut(oneLine(step), LONGEST_STEP)));

export function print(lines: string[]): void {
  for (const line of lines) console.log(harmless(line).replaceAll('\n', ' '));
}

/** npm runs a script in its package's folder, and says in INIT_CWD where it was called from. */
export const fromCaller = ({ hostEnv }: SandboxSettings, path: string): string =>
  resolve(hostEnv.INIT_CWD ?? '.', path);
