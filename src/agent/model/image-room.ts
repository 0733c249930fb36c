import { longestSideOf } from '../image.ts';
import type { Block, ToolResult, Turn } from './messages.ts';

/** Past `few` images, each may have only `pixels` a side. Bedrock takes 20 MB, and the text needs some of that. */
const LIMITS = { few: 20, pixels: 2000, all: 100, characters: 14_000_000 };

const LEFT_OUT = {
  type: 'text',
  text: '[An image is left out, and you have not seen it: this conversation has no room for it. A smaller one may fit, and a fresh conversation has room again.]',
} as const;

/**
 * Puts a note in place of each image that would make the API refuse the request. Only the images before it decide, so
 * an earlier turn never changes.
 */
export function withinImageLimits(turns: readonly Turn[]): Turn[] {
  let shown = { count: 0, characters: 0, longest: 0 };
  const fits = (data: string): boolean => {
    const next = {
      count: shown.count + 1,
      characters: shown.characters + data.length,
      longest: Math.max(shown.longest, longestSideOf(Buffer.from(data, 'base64'))),
    };
    const most = next.longest > LIMITS.pixels ? LIMITS.few : LIMITS.all;
    if (next.count > most || next.characters > LIMITS.characters) return false;
    shown = next;
    return true;
  };
  const hasRoom = (part: Block | Exclude<ToolResult['content'], string | undefined>[number]): boolean =>
    part.type !== 'image' || part.source.type !== 'base64' || fits(part.source.data);
  const admit = (block: Block): Block => {
    if (block.type !== 'tool_result' || !Array.isArray(block.content)) return hasRoom(block) ? block : LEFT_OUT;
    return { ...block, content: block.content.map((part) => (hasRoom(part) ? part : LEFT_OUT)) };
  };
  return turns.map((turn) => ({ ...turn, content: turn.content.map(admit) }));
}
