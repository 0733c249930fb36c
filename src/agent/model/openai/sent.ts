import type { Block, Request, ToolResult } from '../messages.ts';

export type Part = { text: string } | { imageUrl: string };

export const partsOf = (content: readonly Block[] | ToolResult['content'] = []): Part[] =>
  typeof content === 'string'
    ? [{ text: content }]
    : content.flatMap((block): Part[] => {
        if (block.type === 'text') return [{ text: block.text }];
        if (block.type !== 'image' || block.source.type !== 'base64') return [];
        return [{ imageUrl: `data:${block.source.media_type};base64,${block.source.data}` }];
      });

/** OpenAI's APIs have no flag for a call that failed. */
export const resultPartsOf = ({ content, is_error: isError }: ToolResult): Part[] => [
  ...(isError ? [{ text: 'The call failed.' }] : []),
  ...partsOf(content),
];

export const textOf = (parts: Part[]): string => parts.flatMap((part) => ('text' in part ? part.text : [])).join('\n');

export const hasImage = (parts: Part[]): boolean => parts.some((part) => 'imageUrl' in part);

export const functionsOf = ({ tools = [] }: Request) =>
  tools.flatMap((tool) =>
    'input_schema' in tool ? { name: tool.name, description: tool.description, parameters: tool.input_schema } : [],
  );

/** The least that the Responses API takes, and enough for a reasoning model to begin. */
export const replyTokensOf = (request: Request): number => Math.max(request.max_tokens, 16);
