import { oneLine } from '../../domain/text/text.ts';
import { childrenOf, descendantsOf, isInlineTest, type Language, type Node, withSyntax } from './parse.ts';

/** A public name, as its callers see it. */
export interface Signature {
  name: string;
  /** With the names around it, and without its body, values, defaults or comments. */
  text: string;
}

const DECLARATION =
  /^((generator_)?function|(abstract_)?class|method|constructor|interface|enum|record|type_alias|struct|trait|type|const|static|mod|var|field)_(declaration|definition|item|spec|signature(_item)?)$|^(variable_declarator|public_field_definition|property_signature|enum_variant|method_elem)$/;
/** Its members may be public too. */
const HOLDS_MEMBERS = /^(abstract_class|class|interface|enum|record|struct|trait|mod|impl|type)_/;
const FUNCTION = /^(arrow_function|function_expression|function|generator_function|lambda)$/;
const HIDDEN_FIELDS = ['body', 'value', 'right', 'default_value'];
const COMMON_JS = /^(?:module\.)?exports\.(\w+)$|^\w+\.prototype\.(\w+)$/;

function nameOf(node: Node, language: Language): string | undefined {
  const left = node.childForFieldName('left');
  if (language === 'script' && node.type === 'assignment_expression')
    return COMMON_JS.exec(left?.text ?? '')?.findLast(Boolean);
  if (language === 'python' && node.type === 'assignment') return left?.type === 'identifier' ? left.text : undefined;
  return DECLARATION.test(node.type) ? node.childForFieldName('name')?.text : undefined;
}

/** The names that a script exports apart from where it declares them. */
const listedExports = (root: Node): Set<string> =>
  new Set(
    childrenOf(root)
      .filter(({ text }) => /^(export\s*(\{|default\s+\w+;?$)|module\.exports\s*=)/.test(text))
      .flatMap(({ text }) => text.match(/[\w$]+/g) ?? []),
  );

function isPublic(node: Node, name: string, language: Language, isMember: boolean, listed: Set<string>): boolean {
  const [own, parent] = [node.text, node.parent];
  if (language === 'python') return !name.startsWith('_') || /^__(init|new|call)__$/.test(name);
  if (language === 'go') return /^\p{Lu}/u.test(name);
  if (language === 'rust')
    return /^pub\s/.test(own) || node.type === 'enum_variant' || parent?.parent?.type === 'trait_item';
  if (language === 'java') {
    const declaration = node.type === 'variable_declarator' ? parent : node;
    const modifiers = childrenOf(declaration).find(({ type }) => type === 'modifiers')?.text ?? '';
    return /\b(public|protected)\b/.test(modifiers) || parent?.type === 'interface_body';
  }
  if (/^[_#]/.test(name) || /^private\s/.test(own)) return false;
  const isExported = [parent, parent?.parent].some((above) => above?.type === 'export_statement');
  return isMember || isExported || listed.has(name) || node.type === 'assignment_expression';
}

/** Its tokens, but for what would tell how it works. */
function headOf(node: Node): string {
  const hidden = new Set<number>();
  const enters = (part: Node): boolean => {
    if (hidden.has(part.id)) return false;
    for (const child of HIDDEN_FIELDS.flatMap((field) => part.childForFieldName(field) ?? []))
      if (!FUNCTION.test(child.type)) hidden.add(child.id);
    return true;
  };
  let [head, from] = ['', 0];
  for (const part of descendantsOf(node, enters)) {
    const isHidden = hidden.has(part.id);
    const start = part.startIndex - node.startIndex;
    if (start < from || !(isHidden || /comment$|^(field_declaration_list|decorator|annotation)$/.test(part.type)))
      continue;
    head += node.text.slice(from, start) + (isHidden ? '…' : '');
    from = part.endIndex - node.startIndex;
  }
  return oneLine(head + node.text.slice(from));
}

function signaturesUnder(root: Node, language: Language): Signature[] {
  const listed = listedExports(root);
  const found: Signature[] = [];
  const pending: [node: Node, owner: string][] = [[root, '']];
  for (const [parent, owner] of pending) {
    for (const node of childrenOf(parent)) {
      if (language === 'rust' && isInlineTest(node)) continue;
      const name = nameOf(node, language);
      if (!name) {
        const isWrapper = /_(body|list)$|^(block|\w*declaration|\w+_type|decorated_definition|ex\w+_statement)$/;
        if (node.type === 'impl_item') pending.push([node, `${node.childForFieldName('type')?.text}: `]);
        else if (isWrapper.test(node.type)) pending.push([node, owner]);
      } else if (isPublic(node, name, language, owner !== '', listed)) {
        found.push({ name, text: owner + headOf(node) });
        if (HOLDS_MEMBERS.test(node.type)) pending.push([node, `${owner}${name}: `]);
      }
    }
  }
  return found;
}

/** What the file `after` declares for others to use, and `before` does not. */
export async function addedSignatures(
  path: string,
  before: Buffer | undefined,
  after: Buffer | undefined,
): Promise<Signature[]> {
  const [old = [], all = []] = await Promise.all(
    [before, after].map((file) => withSyntax(path, file, signaturesUnder)),
  );
  const known = new Set(old.map(({ text }) => text));
  return all.filter(({ text }) => !known.has(text));
}
