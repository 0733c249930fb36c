/** A part of a shell script that can run without the lines around it, but for variables and the folder. */
export interface Statement {
  text: string;
  /** Its simple commands, each from its program on. */
  commands: string[];
}

interface Piece {
  text: string;
  /** The operator or line break after it. */
  end: string;
  /** A here-document, which is no command. */
  isData?: boolean;
}

/** Of subshells. */
const MAX_DEPTH = 4;

const TOKEN = /\\[\s\S]|'[^']*'?|"(?:\\[\s\S]|[^"\\])*"?|`[^`]*`?|<<<|<<-? ?['"]?\w+['"]?|&&|\|\||[<>]&|&>|[\s\S]/y;

function piecesOf(script: string): Piece[] {
  const pieces: Piece[] = [];
  const lineEnd = (from: number): number => (script.indexOf('\n', from) + 1 || script.length + 1) - 1;
  let [text, depth, at, delimiter, last] = ['', 0, 0, '', ' '];
  while (at < script.length) {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(script)?.[0] ?? ' ';
    const isComment = token === '#' && /^[\s;]$/.test(last);
    at = isComment ? lineEnd(at) : at + token.length;
    if (isComment || token === '\\\n' || (token === ' ' && last === ' ')) continue;
    last = token;
    if (token === '(') depth++;
    if (token === ')') depth = Math.max(0, depth - 1);
    if (/^<<[^<]/.test(token)) delimiter = token.replace(/\W/g, '');
    if (depth > 0 || !/^(&&?|\|\|?|;|\n)$/.test(token)) {
      text += token;
      continue;
    }
    if (token === '\n' && delimiter) {
      pieces.push({ text: text.trim(), end: '' });
      const start = at;
      for (let line = ''; at < script.length && line.trim() !== delimiter; at += line.length + 1) {
        line = script.slice(at, lineEnd(at));
      }
      pieces.push({ text: `\n${script.slice(start, at - 1)}`, end: '\n', isData: true });
      delimiter = '';
    } else if (text.trim() || token === ';') pieces.push({ text: text.trim(), end: token });
    text = '';
  }
  return text.trim() ? [...pieces, { text: text.trim(), end: '\n' }] : pieces;
}

export const wordsOf = (command: string): string[] =>
  (command.match(/(?:[^\s'"]|'[^']*'|"[^"]*")+/g) ?? []).map((word) => word.replace(/['"]/g, ''));

/** Keywords, variables, and the pattern that opens a branch of a `case`. */
const LEADING =
  /^(?:[^\s()]+\)\s+)?(?:(?:then|do|else|time|env|exec|[!{])\s+|[A-Za-z_]\w*=(?:"[^"]*"|'[^']*'|[^\s'"(`])*\s+)*/;
/** The shell's own words, and the tests that only choose a branch. */
const SYNTAX =
  /^(?:(?:then|do|else|fi|done|esac|[{}]|)$|(?:for|case) |(?:if|elif|while) (?:! )?(?:\[|test |command -v))/;

function statementOf(pieces: Piece[], depth: number): Statement {
  const joint = (end: string): string => (end === '\n' || end === '' ? end : end === ';' ? ';' : ` ${end}`);
  const text = pieces
    .map(({ text, end }, at) => {
      const gap = text && !/^\n?$/.test(pieces[at - 1]?.end ?? '') ? ' ' : '';
      return gap + text + (at === pieces.length - 1 && end !== '&' ? '' : joint(end));
    })
    .join('');
  const commands = pieces
    .filter(({ isData }) => !isData)
    .flatMap((piece) => {
      const command = piece.text.replace(LEADING, '');
      const isSubshell = command.startsWith('(') && depth < MAX_DEPTH;
      return isSubshell ? commandsOf(command.slice(1, command.lastIndexOf(')')), depth + 1) : [command];
    })
    .filter((command) => !SYNTAX.test(command))
    .map((command) => command.replace(/^(if|elif|while|until) (! )?/, ''));
  return { text, commands };
}

const nestingOf = ({ text, isData }: Piece): number =>
  isData
    ? 0
    : Number(/^((then|do|else)\s+)?((if|for|while|until|case)\s|(function )?([\w-]+ ?(\(\))? ?)?\{(\s|$))/.test(text)) -
      Number(/^(fi|done|esac|\})(\s|$)/.test(text));

export function statementsOf(script: string, subshells = 0): Statement[] {
  const statements: Statement[] = [];
  let [line, depth, isChain]: [Piece[][], number, boolean] = [[[]], 0, true];
  const endLine = (): void => {
    for (const pieces of isChain ? line : [line.flat()]) statements.push(statementOf(pieces, subshells));
    [line, isChain] = [[[]], true];
  };
  for (const piece of piecesOf(script)) {
    line.at(-1)?.push(piece);
    depth = Math.max(0, depth + nestingOf(piece));
    if (depth > 0) continue;
    if (piece.end === '||') isChain = false;
    if (piece.end === '&&') line.push([]);
    if (['\n', ';', '&'].includes(piece.end)) endLine();
  }
  endLine();
  return statements.filter(({ text }) => text);
}

export const commandsOf = (script: string, subshells = 0): string[] =>
  statementsOf(script, subshells).flatMap(({ commands }) => commands);

const LAUNCHER =
  /^(?:(?:npx|bunx|uvx|(?:npm|pnpm|yarn|bun|bundle|composer) (?:exec|dlx|x)|(?:uv|poetry|pdm|pipenv|pipx) run|xvfb-run|cross-env)(?: --?(?:group|extra|with|python|from|package|p|only-group) \S+| -\S+| \w+=\S+)* |python[\d.]*(?: -[A-Za-ln-z]\S*)* -I?m |\$\{\w+\}|(?:\.\/)?(?:node_modules\/\.bin|vendor\/bin|\.?venv\/bin)\/|(?:\.\/)?bin\/(?=rails|rake|rspec|rubocop|bundle))+/;

/** The command without what only starts it, such as `npx` or `uv run`. */
export const unwrapped = (command: string): string =>
  command.replace(LAUNCHER, '').replace(/^cargo \+(stable|[\d.]+) /, 'cargo ');
