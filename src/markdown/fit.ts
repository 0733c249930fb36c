import { cut, headOf } from '../domain/text/text.ts';

const MARKERS = /^(?:<!--[^\n]*-->\n+)+/;
const TRAILING_LINE = /^(?:(?:Ticket|Sprint|[\w-]+-by): .+|(?:Closes|Part of) \S*#\d+\.?|<!--.*-->|)$/i;
const FENCE = /^([ >]*(?:(?:[-*+]|\d+[.)]) +)*)(`{3,}(?=[^`]*$)|~{3,})(.*)$/;

interface Open {
  /** The line that would close the fence. */
  fence?: string | undefined;
  details: number;
}

function after(open: Open, line: string): Open {
  const [, indent = '', marks, info] = FENCE.exec(line) ?? [];
  if (open.fence) {
    const closes = marks?.startsWith(open.fence.replace(/^[ >]*/, '')) && info?.trim() === '' && !/[^ >]/.test(indent);
    return closes ? { details: open.details } : open;
  }
  if (marks) return { ...open, fence: indent.replace(/[^>]/g, ' ') + marks };
  const tags = /^[ >-]*<\/?details/.test(line) ? (line.match(/<\/?details/g) ?? []) : [];
  return { details: tags.reduce((depth, tag) => Math.max(0, depth + (tag === '<details' ? 1 : -1)), open.details) };
}

const closing = ({ fence, details }: Open): string => (fence ? `${fence}\n` : '') + '\n</details>\n'.repeat(details);

/** Outside a fence, stops before any code span or tag: half a span would let its content out. */
function startOf(line: string, room: number, open: Open): string {
  const start = headOf(line, room);
  return open.fence ? start : start.slice(0, start.search(/[`<]|\\?$/));
}

export function trailerOffset(markdown: string): number {
  const lines = markdown.split('\n');
  const trailers = lines.slice(lines.findLastIndex((line) => !TRAILING_LINE.test(line)) + 1);
  return markdown.length - trailers.join('\n').trimStart().length;
}

/** At most `limit` long. It cuts from the end of the body and says so; leading markers and the trailers stay. */
export function fit(markdown: string, limit: number): string {
  if (markdown.length <= limit) return markdown;
  const [markers = ''] = MARKERS.exec(markdown) ?? [];
  const bodyEnd = Math.max(markers.length, trailerOffset(markdown));
  const [body, trailers] = [markdown.slice(markers.length, bodyEnd), markdown.slice(bodyEnd)];
  const ending = (count: number): string =>
    `\n_${count} characters were cut here to fit the size limit._${trailers && `\n\n${trailers}`}`;

  const room = limit - markers.length - ending(body.length).length;
  if (room < 0) return cut(markers + trailers || startOf(body, limit + 1, { details: 0 }), limit);

  let kept = '';
  let open: Open = { details: 0 };
  for (const line of body.split('\n')) {
    const next = after(open, line);
    if (kept.length + line.length + 1 + closing(next).length > room) {
      const left = room - kept.length - 1 - closing(open).length;
      const start = next.fence === open.fence ? startOf(line, left, open) : '';
      if (start.trim() !== '') kept += `${start}\n`;
      break;
    }
    kept += `${line}\n`;
    open = next;
  }
  return markers + kept + closing(open) + ending(body.length - kept.length);
}
