import { code } from '../runtime/words.ts';
import { childrenOf, descendantsOf, isInlineTest, type Language, type Node, withSyntax } from './parse.ts';

/** The riskiest first: what is most often wrong, and least often tested. */
export const EDIT_KINDS = ['condition', 'bound', 'operator', 'return', 'statement'] as const;

/** One small fault. `at` and `remove` count UTF-16 units, and `line` counts from 1. */
export interface SyntaxEdit {
  kind: (typeof EDIT_KINDS)[number];
  line: number;
  at: number;
  remove: number;
  insert: string;
  /** Completes "No test fails when". */
  says: string;
}

const bothWays = (...pairs: [string, string][]): [string, string][] =>
  pairs.flatMap(([one, other]): [string, string][] => [
    [one, other],
    [other, one],
  ]);

const BOUNDS = new Map(bothWays(['<', '<='], ['>', '>=']));
const OPERATORS = new Map([
  ...bothWays(['==', '!='], ['===', '!=='], ['&&', '||'], ['and', 'or'], ['+', '-'], ['*', '/'], ['+=', '-=']),
  ['%', '*'],
  ['//', '*'],
]);
const PYTHON_OPERATORS = new Map([...OPERATORS, ...bothWays(['is', 'is not'], ['in', 'not in'])]);
const BOOLEANS = new Map(bothWays(['true', 'false'], ['True', 'False']));

const OPERATION = /^(binary_|boolean_op|comparison_op|augmented_assignment|compound_assignment|assignment_(ex|st))/;
const BRANCH = /^(if_statement|if_expression|elif_clause|ternary_expression|conditional_expression|while_\w+)$/;
const EFFECT = /^(call|call_expression|method_invocation|await\w*|update_expression|\w*assignment\w*)$/;
const FUNCTION = /^(function_(declaration|item)|method_declaration|func_literal|(lambda|closure)_expression)$/;

/** What no run of a test can tell from its absence. */
const INERT =
  /comment$|^(import_\w+|use_declaration|package_\w+|interface_declaration|type_(alias_declaration|declaration|item|annotation)|type|ambient_declaration|function_signature|attribute_item)$/;

const isDocstring = (node: Node): boolean =>
  node.type === 'expression_statement' && node.firstNamedChild?.type === 'string';

const isInert = (node: Node, language: Language): boolean =>
  // A Java interface may have methods with bodies.
  (INERT.test(node.type) && !(language === 'java' && node.type === 'interface_declaration')) ||
  isDocstring(node) ||
  (language === 'rust' && isInlineTest(node));

const replacing = (kind: SyntaxEdit['kind'], node: Node, insert: string, says: string): SyntaxEdit => ({
  kind,
  line: node.startPosition.row + 1,
  at: node.startIndex,
  remove: node.endIndex - node.startIndex,
  insert,
  says,
});

const becoming = (kind: SyntaxEdit['kind'], node: Node, insert: string): SyntaxEdit =>
  replacing(kind, node, insert, `${code(node.text)} becomes ${code(insert)}`);

function operatorEdits(node: Node, language: Language): SyntaxEdit[] {
  if (node.childCount === 0 && /^(true|false|boolean_literal)$/.test(node.type))
    return [becoming('operator', node, BOOLEANS.get(node.text) ?? node.text)];
  if (!OPERATION.test(node.type)) return [];
  const hasText = childrenOf(node).some(({ type }) => type.includes('string'));
  return node.children.flatMap((token) => {
    if (!token || token.isNamed || (hasText && /^[+%]/.test(token.type))) return [];
    const bound = BOUNDS.get(token.type);
    const other = bound ?? (language === 'python' ? PYTHON_OPERATORS : OPERATORS).get(token.type);
    return other ? becoming(bound ? 'bound' : 'operator', token, other) : [];
  });
}

/** The condition stays in the text, since some compilers refuse a variable that is not used. */
function conditionEdits(node: Node, language: Language): SyntaxEdit[] {
  if (!BRANCH.test(node.type)) return [];
  const whole = node.childForFieldName('condition') ?? childrenOf(node)[1];
  const condition = whole?.type === 'parenthesized_expression' ? childrenOf(whole)[0] : whole;
  if (!condition || condition.type.startsWith('let_')) return [];
  const [never, always] = language === 'python' ? ['and False', 'or True'] : ['&& false', '|| true'];
  const forced = (ending: string, when: string): SyntaxEdit =>
    replacing('condition', condition, `(${condition.text}) ${ending}`, `${code(condition.text)} is ${when} true`);
  // A loop that always goes on would only hang.
  return [forced(never, 'never'), ...(node.type.startsWith('while_') ? [] : [forced(always, 'always')])];
}

function functionAround(node: Node): Node | null {
  let above = node.parent;
  while (above && !FUNCTION.test(above.type)) above = above.parent;
  return above;
}

function goResults(owner: Node | null): string[] {
  const result = owner?.childForFieldName('result');
  if (result?.type !== 'parameter_list') return result ? [result.text] : [];
  return childrenOf(result).flatMap((part) =>
    Array(Math.max(1, part.childrenForFieldName('name').length)).fill(part.childForFieldName('type')?.text),
  );
}

/** The empty value of a result's type, where the language needs to know that. */
function emptyValue(language: Language, owner: Node | null, position: number): string | undefined {
  if (language === 'script') return 'undefined';
  if (language === 'python') return 'None';
  if (language === 'rust') return 'Default::default()';
  const type = language === 'go' ? goResults(owner)[position] : owner?.childForFieldName('type')?.text;
  if (!type) return undefined;
  if (/^bool(ean)?$/.test(type)) return 'false';
  if (/^(u?int\d*|float\d*|byte|rune|short|long|double|char)$/.test(type)) return '0';
  if (language === 'java') return 'null';
  if (type === 'string') return '""';
  return /^(error$|any$|\*|\[\]|map\[|func\()/.test(type) ? 'nil' : `*new(${type})`;
}

function returnedBy(node: Node, language: Language): Node[] {
  if (/^return_(statement|expression)$/.test(node.type))
    return language === 'go' ? childrenOf(childrenOf(node)[0]) : childrenOf(node);
  const body = node.childForFieldName('body');
  if (node.type === 'arrow_function') return body && body.type !== 'statement_block' ? [body] : [];
  const last = node.type === 'function_item' && node.childForFieldName('return_type') && childrenOf(body).at(-1);
  return last && !/_(statement|declaration|item)$/.test(last.type) ? [last] : [];
}

const IS_EMPTY = /^(undefined|null|None|nil|0|""|true|false|True|False|Ok\(\(\)\))$/;

const returnEdits = (node: Node, language: Language): SyntaxEdit[] =>
  returnedBy(node, language).flatMap((value, position) => {
    const empty = !IS_EMPTY.test(value.text) && emptyValue(language, functionAround(value), position);
    return empty ? replacing('return', value, empty, `it returns ${code(empty)} in place of ${code(value.text)}`) : [];
  });

const EMPTY_STATEMENT: Record<Language, string> = { script: ';', python: 'pass', go: '{}', rust: ';', java: ';' };

function statementEdits(node: Node, language: Language): SyntaxEdit[] {
  const effect = node.type === 'expression_statement' ? node.firstNamedChild : undefined;
  // To drop where Python makes a variable is to break the code, and not to test it.
  const isDeclaration = effect?.type === 'assignment' && !/^(attribute|subscript)$/.test(effect.child(0)?.type ?? '');
  const isInBlock = /^(block|statement_list|\w+_case)$/.test(node.parent?.type ?? '');
  const isDropped =
    language === 'go'
      ? isInBlock && /^(expression|assignment|inc|dec|defer)_statement$/.test(node.type)
      : effect && EFFECT.test(effect.type) && !isDeclaration;
  return isDropped ? [replacing('statement', node, EMPTY_STATEMENT[language], `${code(node.text)} is dropped`)] : [];
}

const MAKERS = [conditionEdits, operatorEdits, returnEdits, statementEdits];

/** The edits that begin on `lines`, and those of the lines that hold no code that runs. Undefined for other languages. */
export function editsOn(
  path: string,
  file: Buffer | undefined,
  lines: ReadonlySet<number>,
): Promise<{ edits: SyntaxEdit[]; inert: Set<number> } | undefined> {
  return withSyntax(path, file, (root, language) => {
    const touches = ({ startPosition, endPosition }: Node): boolean => {
      for (let row = startPosition.row; row <= endPosition.row; row++) if (lines.has(row + 1)) return true;
      return false;
    };
    const isLive = (node: Node): boolean => touches(node) && !isInert(node, language);
    const edits: SyntaxEdit[] = [];
    const inert = new Set(lines);
    for (const node of descendantsOf(root, isLive)) {
      if (!isLive(node)) continue;
      edits.push(...MAKERS.flatMap((make) => make(node, language)).filter(({ line }) => lines.has(line)));
      if (node.namedChildCount > 0) continue;
      for (let row = node.startPosition.row; row <= node.endPosition.row; row++) inert.delete(row + 1);
    }
    return { edits, inert };
  });
}
