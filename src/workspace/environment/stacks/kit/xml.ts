/** What lies between each `open` and the next `close`. */
function between(text: string, open: string, close: string): string[] {
  return text
    .split(open)
    .slice(1)
    .flatMap((part) => (part.includes(close) ? part.slice(0, part.indexOf(close)) : []));
}

/** The text without all from each `open` to the next `close`. */
export function without(text: string, open: string, close: string): string {
  const [first = '', ...rest] = text.split(open);
  return (
    first + rest.map((part) => (part.includes(close) ? part.slice(part.indexOf(close) + close.length) : '')).join('')
  );
}

export const withoutComments = (xml: string): string => without(xml, '<!--', '-->');

/** The content of each element of that name that has no attributes. */
export const elements = (xml: string, tag: string): string[] =>
  between(withoutComments(xml), `<${tag}>`, `</${tag}>`).map((inside) => inside.trim());
