import type { Block, Reply } from './model.ts';

export const webResultsIn = ({ content }: Reply): string[] =>
  content.flatMap((block) =>
    block.type === 'web_search_tool_result' || block.type === 'web_fetch_tool_result' ? block.tool_use_id : [],
  );

/**
 * Adds our own words to the answer to `reply`. While a web call waits to be run, the API takes tool results alone, so
 * the words go inside the last one, or are left out when there is none.
 */
export function appendNote(answer: Block[], reply: Reply, text: string): void {
  const done = webResultsIn(reply);
  const waits = reply.content.some((block) => block.type === 'server_tool_use' && !done.includes(block.id));
  const last = answer.at(-1);
  if (!waits) answer.push({ type: 'text', text });
  else if (last?.type === 'tool_result') {
    const { content = [] } = last;
    last.content = typeof content === 'string' ? `${content}\n\n${text}` : [...content, { type: 'text', text }];
  }
}
