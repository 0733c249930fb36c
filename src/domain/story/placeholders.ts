import { halfWidth } from '../text/text.ts';

const NO_ANSWER =
  /^(?:no response|n\/a|none|tbd|tba|todo|to be (?:defined|determined)|etc|x{3,}|なし|未定|lorem ipsum(?: dolor(?: sit(?: amet(?:,? consectetur.*)?)?)?)?)$/;
/** A gap to fill, in any brackets. A link, a list of values and an object are none. */
const SLOT = /\[[^[\]"',]*\](?![([])|\{\{[^{}]*\}\}|\{[^{}"':,]*\}|<[^<>]*>|&lt;[^&]*&gt;|\.{3,}|…/g;
const FRAME = /\b(?:given|when|then|and|but|scenario(?: outline)?|as an?|i want(?: to)?|so that|e\.g)\b/g;

const NOUN = '(?:(?:acceptance )?criteri(?:on|a)|requirements?|ac)';
const ANY_NOUN = `(?:${NOUN}|items?|tasks?|conditions?)`;
const PROMPTS = [
  String.raw`(?:(?:first|second|third|another|your|example) )?${NOUN}(?: ?#?(?:\d+|one|two|three|[a-cn]))?`,
  String.raw`(?:item|task|condition|条件|基準|項目) ?#?\d+`,
  `(?:add|describe|list|write|enter|insert|put|fill in) (?:(?:your|the|more|any|other) )*(?:${NOUN}(?: here| below)?|${ANY_NOUN} (?:here|below))`,
  `(?:your )?${ANY_NOUN}(?: go(?:es)?)? here`,
  '(?:replace|delete|remove) this (?:line|text|placeholder)(?: with your .*| if .*)?',
  'ここに(?:.*(?:条件|基準|項目|要件|内容)を?)?(?:(?:記入|記載|入力)(?:する|します|して)?|書(?:く|きます|いて))(?:ください|下さい)?[。｡]?',
];
const PROMPT = new RegExp(`^(?:${PROMPTS.join('|')})$`);
const MAX_CHARS = 300;

/** Whether a line is what a template left for its author to fill in, or says nothing at all. */
export function isPlaceholder(text: string): boolean {
  if (text.length > MAX_CHARS) return false;
  const plain = halfWidth(text).toLowerCase();
  const unfilled = plain.replace(SLOT, ' ');
  const rest = unfilled === plain && /\p{L}/u.test(plain.replace(FRAME, '')) ? plain : unfilled.replace(FRAME, ' ');
  const words = rest.replace(/^[\s*_():.,\\-]+|[\s*_():.,\\-]+$/g, '');
  return words === '' || NO_ANSWER.test(words) || PROMPT.test(words);
}
