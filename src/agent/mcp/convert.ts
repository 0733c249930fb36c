import { createHash } from 'node:crypto';
import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { cut, wellFormed } from '../../domain/text/text.ts';
import { imageBlock, whyTooLarge } from '../image.ts';
import type { Opening } from '../model/model.ts';
import { cutForModel, type Output } from '../tools/tool.ts';

const MAX_NAME_CHARS = 64;
const HASH_CHARS = 8;
const MAX_DESCRIPTION_CHARS = 4000;
const MAX_IMAGES = 3;

/** A server's name has no `__`, and none of our tools starts like this. */
export const PREFIX = 'mcp__';

export const serverIn = (name: string): string => name.split('__')[1] ?? '';

/** MCP allows names that the API does not. The hash keeps two of those apart, the same on every worker. */
export function nameOf(server: string, tool: string): string {
  const name = `${PREFIX}${server}__${tool}`;
  const plain = name.replace(/[^\w-]/g, '_');
  if (plain === name && name.length <= MAX_NAME_CHARS) return name;
  const hash = createHash('sha256').update(tool).digest('hex').slice(0, HASH_CHARS);
  return `${plain.slice(0, MAX_NAME_CHARS - HASH_CHARS - 1)}_${hash}`;
}

export function definitionFrom(server: string, { name, description, inputSchema }: Tool): Opening['tools'][number] {
  // The API refuses alternatives at the top of a schema. The server still checks its input against them.
  const { $schema, oneOf, anyOf, allOf, ...schema } = inputSchema;
  const alternatives =
    oneOf || anyOf || allOf ? `\nIts input must fit: ${JSON.stringify({ oneOf, anyOf, allOf })}` : '';
  return {
    name: nameOf(server, name),
    description: wellFormed(cut((description || name) + alternatives, MAX_DESCRIPTION_CHARS)),
    input_schema: schema,
  };
}

export function outputFrom({ content, structuredContent }: CallToolResult): Output {
  const images: Exclude<Output, string> = [];
  const texts = content.flatMap((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return `${part.name}: ${part.uri}`;
    if (part.type === 'resource' && 'text' in part.resource) return part.resource.text;
    const bytes = Buffer.from(part.type === 'image' ? part.data : '', 'base64');
    const image = images.length < MAX_IMAGES && !whyTooLarge(bytes) && imageBlock(bytes);
    if (!image) return `[${part.type} left out]`;
    images.push(image);
    return [];
  });
  const text = texts.join('\n').trim() || (structuredContent ? JSON.stringify(structuredContent) : '[no text]');
  return images.length > 0 ? [{ type: 'text', text: cutForModel(text) }, ...images] : text;
}
