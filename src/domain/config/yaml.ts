import { type Document, isMap, isScalar, LineCounter, type Node, parseDocument, visit } from 'yaml';
import { messageOf, Problem } from '../problem.ts';
import { fileText, inCode } from '../text/text.ts';

export interface YamlFile {
  name: string;
  /** The keys under which values are taken as they are written. */
  verbatim: string[];
}

/** The parser's own check for repeated keys takes quadratic time. */
export const YAML_OPTIONS = { merge: true, uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;
const MAX_KIB = 64;
/** The parser searches the whole document for each. */
const MAX_ALIASES = 500;

/** Text pasted from a page or typed with an input method has spaces that YAML would take for part of a key. */
const withPlainSpaces = (text: string): string =>
  text.replace(/^[\p{Zs}-]*(?:[\w.-]+:\p{Zs}+)?|(?<!\p{Zs})\p{Zs}+$/gmu, (run) => run.replace(/\p{Zs}/gu, ' '));

/** A key with no value is as good as absent, but under `verbatim`, where `1.10` also stays `1.10`. */
function valuesOf(document: Document, verbatim: string[]): unknown {
  const sections = verbatim.map((key) => document.get(key, true));
  for (const { value } of sections.flatMap((section) => (isMap(section) ? section.items : []))) {
    if (isScalar(value) && typeof value.value !== 'string') value.value = value.source ?? '';
  }
  return document.toJS({ reviver: (_, value) => value ?? undefined }) ?? {};
}

const notYaml = (cause: string): string =>
  `not valid YAML (${cause}). Indent with spaces, and quote values with * : # or {.`;

function parse(source: string, lineCounter: LineCounter, name: string): Document {
  try {
    return parseDocument(source, { ...YAML_OPTIONS, lineCounter });
  } catch (error) {
    throw error instanceof RangeError ? new Problem(`${name}: ${notYaml('it is nested too deeply')}`) : error;
  }
}

function checkKeysAndAliases(document: Document, fault: (node: Node, message: string) => Problem): void {
  const anchors = new Set<string | undefined>();
  let aliases = 0;
  visit(document, {
    Value(_, node) {
      anchors.add(node.anchor);
      const keys = new Set<unknown>();
      for (const key of isMap(node) ? node.items.map((pair) => pair.key).filter(isScalar) : []) {
        if (keys.has(key.value)) throw fault(key, `${inCode(String(key))} comes twice. Keep one.`);
        keys.add(key.value);
      }
    },
    Alias(_, alias) {
      // Most are globs that start with `*`.
      if (!anchors.has(alias.source)) throw fault(alias, notYaml(`${inCode(`*${alias.source}`)} names no anchor`));
      if (++aliases > MAX_ALIASES)
        throw fault(alias, `there are more than ${MAX_ALIASES} aliases. Write the values out.`);
    },
  });
}

/** `at` names the file and the line of an offset in the document. */
export function readYaml(
  text: string,
  file: YamlFile,
): { document: Document; values: unknown; at(offset: number): string } {
  if (Buffer.byteLength(text) > MAX_KIB * 1024) {
    throw new Problem(`${file.name} is larger than ${MAX_KIB} KiB. Move long commands into scripts.`);
  }
  const lineCounter = new LineCounter();
  const document = parse(withPlainSpaces(fileText(text, file.name).replace(/\r\n?/g, '\n')), lineCounter, file.name);
  const at = (offset: number): string => `${file.name}, line ${lineCounter.linePos(offset).line}`;

  const [error] = [...document.errors, ...document.warnings];
  if (error) throw new Problem(`${at(error.pos[0])}: ${notYaml(error.message)}`);
  try {
    checkKeysAndAliases(document, (node, message) => new Problem(`${at(node.range?.[0] ?? 0)}: ${message}`));
    return { document, values: valuesOf(document, file.verbatim), at };
  } catch (cause) {
    throw cause instanceof Problem ? cause : new Problem(`${file.name}: ${notYaml(messageOf(cause))}`);
  }
}
