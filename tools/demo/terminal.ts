import { styleText } from 'node:util';
import type { Nodes, Table } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';

const WIDTH = Math.min(process.stdout.columns || 100, 100);
const hasColour = process.stdout.isTTY && process.stdout.hasColors();

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export const styled = (style: Style, text: string): string => (hasColour ? styleText(style, text) : text);

const indented = (text: string, first: string): string =>
  first + text.replaceAll('\n', `\n${' '.repeat(first.length)}`);

/** Long cells do not fit side by side, so such a table becomes a list. */
function tableText({ children: [header, ...rows] }: Table): string {
  const cells = rows.map((row) => row.children.map(textOf));
  const width = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  if (header?.children.length === 2 && width(0) > 20) {
    return cells.map(([name, value = '']) => `${name}\n${indented(value, '     ')}`).join('\n');
  }
  return cells.map((row) => row.reduce((line, cell, at) => line + cell.padEnd(width(at) + 2), '').trimEnd()).join('\n');
}

function textOf(node: Nodes): string {
  if (node.type === 'table') return tableText(node);
  if (node.type === 'html') return node.value === '<br>' ? '\n' : '';
  if (node.type === 'code') return indented(node.value, '  ');
  if ('value' in node) return node.value;
  if (!('children' in node)) return '';
  const parts = node.children.map(textOf);
  if (node.type === 'root') return parts.filter(Boolean).join('\n\n');
  if (node.type === 'list') return parts.join('\n');
  if (node.type === 'listItem') return indented(parts.join('\n'), node.checked === false ? '[ ] ' : '- ');
  return node.type === 'heading' ? styled('bold', parts.join('')) : parts.join('');
}

/** Markdown as plain lines. Of what GitHub would show folded, only the summary is left. */
export function linesOf(markdown: string): string[] {
  const open = markdown.replace(/<details>\s*<summary>(.*)<\/summary>[\s\S]*?<\/details>/g, '▸ $1');
  return textOf(fromMarkdown(open, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] })).split('\n');
}

function wrapped(line: string): string[] {
  const end = line.length > WIDTH - 2 ? line.lastIndexOf(' ', WIDTH - 2) : -1;
  const indent = line.search(/\S|$/);
  if (end <= indent) return [line];
  return [line.slice(0, end), ...wrapped(' '.repeat(indent) + line.slice(end + 1))];
}

export function box(title: string, lines: string[]): void {
  const edge = (text: string): string => styled('cyan', text);
  const inside = lines.flatMap(wrapped).map((line) => `${edge('│')} ${line}`.trimEnd());
  console.log(['', edge(`┌─ ${title}`), ...inside, edge('└─'), ''].join('\n'));
}

export function say(text: string, style?: Style): void {
  for (const line of text.split('\n').flatMap(wrapped)) console.log(style ? styled(style, line) : line);
}
