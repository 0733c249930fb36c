import { data, Evaluator, Lexer, Parser } from '@actions/expressions';
import { Binary, FunctionCall, IndexAccess, Literal, type Logical, Star, Unary } from '@actions/expressions/ast';
import { truthy } from '@actions/expressions/result';

type Value = data.ExpressionData;

const MAX_TEXT = 64 * 1024;

/** Stands around the name of a value that only a run on GitHub has. No YAML file can hold it. */
const MARK = '\0';
export const unknown = (name: string): string => `${MARK}${name}${MARK}`;
export const unknownsIn = (text: string): string[] => text.split(MARK).filter((_, at) => at % 2 === 1);
export const isKnown = (text: string): boolean => !text.includes(MARK);
export const shown = (text: string): string => text.replaceAll(MARK, '');

export interface Scope {
  event: string;
  matrix: unknown;
  inputs: Record<string, unknown>;
  env: Record<string, string>;
  actionPath?: string;
}

const unknowns = (prefix: string, names: string): Record<string, string> =>
  Object.fromEntries(names.split(' ').map((name) => [name, unknown(prefix + name)]));

/** A person's pull request, just opened, on Linux x64. */
function contextOf({ event, matrix, inputs, env, actionPath }: Scope): Record<string, unknown> {
  const pullRequest = {
    ...unknowns('github.event.pull_request.', 'head base number title body html_url'),
    draft: false,
    merged: false,
    labels: [],
    user: { login: 'contributor' },
  };
  const github = {
    ...unknowns('github.', 'repository repository_owner sha base_ref head_ref run_id run_number workflow token'),
    event_name: event,
    actor: 'contributor',
    ref: event === 'push' ? 'refs/heads/change' : 'refs/pull/1/merge',
    ref_name: event === 'push' ? 'change' : '1/merge',
    workspace: '$GITHUB_WORKSPACE',
    action_path: `$GITHUB_WORKSPACE/${actionPath ?? '.'}`,
    event: {
      ...unknowns('github.event.', 'repository number'),
      action: 'opened',
      pull_request: event === 'push' ? null : pullRequest,
    },
  };
  const runner = { os: 'Linux', arch: 'X64', temp: '/tmp', workspace: '$GITHUB_WORKSPACE/..' };
  return { ...unknowns('', 'secrets vars steps needs job strategy'), github, runner, matrix, inputs, env };
}

const FUNCTIONS = new Map(
  Object.entries({
    success: true,
    always: true,
    failure: false,
    cancelled: false,
    hashfiles: unknown('hashFiles'),
  }).map(([name, result]) => [name, { name, minArgs: 0, maxArgs: 255, call: (): Value => data.reviver('', result) }]),
);

const isUnknown = (value: Value): boolean => value.kind === data.Kind.String && !isKnown(value.value);

/** What depends on an unknown value is unknown too. */
class PartialEvaluator extends Evaluator {
  override visitUnary({ operator, expr }: Unary): Value {
    const value = expr.accept<Value>(this);
    return isUnknown(value) ? value : super.visitUnary(new Unary(operator, new Literal(value, operator)));
  }

  override visitBinary({ left, operator, right }: Binary): Value {
    const [a, b] = [left.accept<Value>(this), right.accept<Value>(this)];
    return (
      [a, b].find(isUnknown) ??
      super.visitBinary(new Binary(new Literal(a, operator), operator, new Literal(b, operator)))
    );
  }

  override visitFunctionCall({ functionName, args }: FunctionCall): Value {
    const values = args.map((arg) => arg.accept<Value>(this));
    if (values.some((value) => value.coerceString().length > MAX_TEXT)) throw new RangeError('too long');
    const literals = values.map((value) => new Literal(value, functionName));
    return values.find(isUnknown) ?? super.visitFunctionCall(new FunctionCall(functionName, literals));
  }

  override visitIndexAccess({ expr, index }: IndexAccess): Value {
    const owner = expr.accept<Value>(this);
    if (!isUnknown(owner)) return super.visitIndexAccess(new IndexAccess({ accept: <R>() => owner as R }, index));
    const name = shown(
      `${owner.coerceString()}.${index instanceof Star ? '*' : index.accept<Value>(this).coerceString()}`,
    );
    const isVerdict = /^(needs|steps)\.[^.]+\.(result|outcome|conclusion)$/.test(name);
    return new data.StringData(isVerdict ? 'success' : unknown(name));
  }

  /** `unknown || 'default'` is the default, and `unknown && false` is false. */
  override visitLogical(node: Logical): Value {
    const values = node.args.map((arg) => arg.accept<Value>(this));
    const deciding = values.find((value) => !isUnknown(value) && truthy(value) === (node.operator.lexeme === '||'));
    return deciding ?? values.find(isUnknown) ?? values.at(-1) ?? new data.Null();
  }
}

const contexts = new WeakMap<Scope, data.Dictionary>();

function evaluate(source: string, scope: Scope): Value {
  const context = contexts.get(scope) ?? JSON.parse(JSON.stringify(contextOf(scope)), data.reviver);
  contexts.set(scope, context);
  try {
    const names = context.pairs().map(({ key }: { key: string }) => key);
    const tree = new Parser(new Lexer(source).lex().tokens, names, [...FUNCTIONS.values()]).parse();
    return new PartialEvaluator(tree, context, FUNCTIONS).evaluate();
  } catch {
    return new data.StringData(unknown(shown(source).trim().slice(0, 80)));
  }
}

/** Plain text at the even places, and expressions at the odd ones. */
function partsOf(text: string): string[] {
  const [first = '', ...rest] = text.split('${{');
  return [
    first,
    ...rest.flatMap((part) => {
      let isQuoted = false;
      for (let at = 0; at < part.length; at++) {
        if (part[at] === "'") isQuoted = !isQuoted;
        if (!isQuoted && part.startsWith('}}', at)) return [part.slice(0, at), part.slice(at + 2)];
      }
      return [part, ''];
    }),
  ];
}

export function interpolate(text: string, scope: Scope): string {
  let result = '';
  for (const [at, part] of partsOf(text).entries()) {
    result += at % 2 ? evaluate(part, scope).coerceString() : part;
    if (result.length > MAX_TEXT) return unknown('a text of over 64 KiB');
  }
  return result;
}

export const interpolateAll = (table: Record<string, unknown>, scope: Scope): Record<string, string> =>
  Object.fromEntries(Object.entries(table).map(([name, text]) => [name, interpolate(String(text), scope)]));

/** Like `interpolate` at any depth, but a text that is one expression keeps that expression's type. */
export function resolve(value: unknown, scope: Scope): unknown {
  if (Array.isArray(value)) return value.map((item) => resolve(item, scope));
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolve(item, scope)]));
  }
  if (typeof value !== 'string') return value;
  const [before, source, after, ...more] = partsOf(value.trim());
  if (before || source === undefined || after || more.length) return interpolate(value, scope);
  return JSON.parse(JSON.stringify(evaluate(source, scope), data.replacer));
}

/** A condition that only GitHub can decide, such as "these files changed", is taken to hold. */
export const holds = (condition: string | undefined, scope: Scope): boolean =>
  !condition || Boolean(resolve(condition.includes('${{') ? condition : `\${{ ${condition} }}`, scope));
