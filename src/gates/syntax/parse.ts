import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import { posix } from 'node:path';
import type { Language as Grammar, Node } from '@vscode/tree-sitter-wasm';

export type { Node };

export type Language = 'script' | 'python' | 'go' | 'rust' | 'java';

/** A larger file is generated, and would hold up the worker. */
const MOST_BYTES = 1024 * 1024;

const GRAMMARS: [extension: RegExp, grammar: string, Language][] = [
  [/^\.([cm]?js|jsx)$/, 'javascript', 'script'],
  [/^\.[cm]?ts$/, 'typescript', 'script'],
  [/^\.tsx$/, 'tsx', 'script'],
  [/^\.py$/, 'python', 'python'],
  [/^\.go$/, 'go', 'go'],
  [/^\.rs$/, 'rust', 'rust'],
  [/^\.java$/, 'java', 'java'],
];

const require = createRequire(import.meta.url);
const treeSitter = (): typeof import('@vscode/tree-sitter-wasm') => require('@vscode/tree-sitter-wasm');

// WebAssembly modules cannot be unloaded, so each is loaded once.
let started: Promise<void> | undefined;
const loaded = new Map<string, Promise<Grammar>>();

function grammarNamed(name: string): Promise<Grammar> {
  const { Parser, Language } = treeSitter();
  started ??= Parser.init();
  const file = require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`);
  const grammar = loaded.get(name) ?? started.then(() => Language.load(file));
  loaded.set(name, grammar);
  return grammar;
}

/** Nodes are valid only inside `read`. Undefined for a file in another language or encoding. */
export async function withSyntax<T>(
  path: string,
  file: Buffer | undefined,
  read: (root: Node, language: Language) => T,
): Promise<T | undefined> {
  const [, name, language] = GRAMMARS.find(([extension]) => extension.test(posix.extname(path))) ?? [];
  if (!name || !language || !file || file.length > MOST_BYTES || !isUtf8(file)) return undefined;
  const grammar = await grammarNamed(name);
  const parser = new (treeSitter().Parser)();
  const tree = parser.setLanguage(grammar).parse(String(file));
  try {
    return tree ? read(tree.rootNode, language) : undefined;
  } finally {
    tree?.delete();
    parser.delete();
  }
}

export const childrenOf = (node: Node | null | undefined): Node[] =>
  (node?.namedChildren ?? []).filter((child): child is Node => child !== null && !child.type.endsWith('comment'));

/** In the order of the text. It does not recurse, since generated code can be nested very deep. */
export function* descendantsOf(root: Node, enters: (node: Node) => boolean): Generator<Node> {
  for (let stack = [root], node = stack.pop(); node; node = stack.pop()) {
    yield node;
    if (enters(node)) for (const child of node.namedChildren.toReversed()) if (child) stack.push(child);
  }
}

/** Rust keeps tests in its source files, each under an attribute. */
export function isInlineTest(node: Node): boolean {
  for (let above = node.previousNamedSibling; above?.type === 'attribute_item'; above = above.previousNamedSibling) {
    if (/^#\[(cfg\(test\)|(\w+::)*test\b)/.test(above.text)) return true;
  }
  return false;
}
