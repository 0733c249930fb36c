import { Problem } from '../../../domain/problem.ts';
import { fileText, halfWidth, oneLine } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';

export type Language = 'en' | 'ja';

/** The headings of the crucible-harness plugin's two files. */
export const WORDING = {
  en: {
    title: 'crucible-harness Config',
    task: 'Task',
    type: 'Task type',
    checklist: 'Checklist',
    parameters: 'Parameters',
    floor: 'floor',
    mean: 'mean',
    maxIterations: 'max iterations',
    active: 'Active',
    archive: 'Archive (contribution -2 or lower)',
    score: (contribution: string): string => ` (contribution: ${contribution})`,
    cause: 'Root cause',
    changes: 'What to change',
  },
  ja: {
    title: 'crucible-harness 設定',
    task: 'タスク定義',
    type: 'タスク種別',
    checklist: 'チェックリスト',
    parameters: 'パラメータ',
    floor: '最低点フロア',
    mean: '平均閾値',
    maxIterations: '最大反復回数',
    active: 'アクティブFB',
    archive: 'Archive（貢献スコア -2 以下）',
    score: (contribution: string): string => `（貢献スコア: ${contribution}）`,
    cause: '失敗の根本原因',
    changes: '次回の改善方針',
  },
} as const;

/** The language of the first task type's heading in these texts. */
export function languageIn(...texts: (string | undefined)[]): Language | undefined {
  const starts = texts.map((text = '') => visibleText(text.slice(0, 20_000)));
  const found = /^[#* ]*(?:(タスク種別)|task type)/im.exec(starts.join('\n').normalize('NFKC'));
  return found ? (found[1] ? 'ja' : 'en') : undefined;
}

/** A name as it is compared: without letter case, width, emphasis, signs or spaces. */
export const folded = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}+#]/gu, '');

/** `Name: value`, however it is emphasised or spaced. A line with no separator is all name. */
export function labelled(line: string): { name: string; value: string } {
  const at = halfWidth(line).search(/[:=|]/);
  const [name, value] = at < 0 ? [line, ''] : [line.slice(0, at), line.slice(at + 1)];
  return { name, value: unmarked(value) };
}

export const unmarked = (text: string): string => oneLine(text).replace(/^[*_` ]{1,8}|[*_` ]{1,8}$/g, '');

/** Refuses a file that could only be misread, or damaged by being written again. */
export function checkedText(decoded: string, path: string, maxChars: number): string {
  if (decoded.length > maxChars) throw new Problem(`\`${path}\` is longer than ${maxChars} characters. Shorten it.`);
  const text = fileText(decoded, `\`${path}\``);
  const conflict = text.split(/\r\n?|\n/).findIndex((line) => /^(?:<{7}|>{7}) /.test(line));
  if (conflict >= 0) throw new Problem(`\`${path}\` has a merge conflict at line ${conflict + 1}. Resolve it.`);
  return text;
}
