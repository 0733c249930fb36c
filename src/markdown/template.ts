import { visibleText } from '../domain/text/visible-text.ts';
import { defuse, withoutMentions } from './defuse.ts';

export interface Filling {
  summary: string;
  testing: string;
  issue: string | undefined;
}

const HEADINGS: [keyof Filling, RegExp][] = [
  ['testing', /\btest(s|ed|ing)?\b|verif|テスト|動作確認/i],
  ['issue', /issue|ticket|関連/i],
  ['summary', /summary|description|overview|what|概要|変更内容/i],
];

/** The repository's template with the sections that we can answer filled in. Boxes stay for a person to tick. */
export function filledTemplate(template: string, filling: Filling): string {
  const used = new Set<keyof Filling>();
  return withoutMentions(defuse(visibleText(template)))
    .replace(/^#{1,6} .*$/gm, (heading) => {
      const [part] = HEADINGS.find(([, pattern]) => pattern.test(heading)) ?? [];
      if (!part || !filling[part] || used.has(part)) return heading;
      used.add(part);
      return `${heading}\n\n${filling[part]}\n`;
    })
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
