import { SetupFailure } from '../workspace/checkout/setup-failure.ts';
import type { Canary } from './proof/results.ts';
import { changedPaths, type GateContext, openCheckout, projectFor, type Trees } from './runtime/context.ts';

const FORMAT_SECONDS = 5 * 60;
const CONFLICT_MARKER = /^<{7} /m;

/** A role's files before and after the formatter. */
export interface Formatting {
  /** The role's own checkout, so that the formatter sees nothing that the role did not. */
  checkout: Trees & { visible: string };
  written: string;
  formatted: string;
}

/** A formatter that fails changes nothing here. Its check then says what is wrong. */
async function runFormatter(context: GateContext, checkout: Formatting['checkout'], files: string): Promise<string> {
  const changed = await changedPaths(context, context.base, files);
  const { format, preparation } = await projectFor(context, checkout.visible, changed.length ? changed : undefined);
  if (format.length === 0) return files;
  const trees = { ...checkout, files, preparation: { ...preparation, services: [] } };
  const opened = await openCheckout(context, trees).catch((error: unknown) => {
    // The change may be what mends a package's setup, and this is the setup of before it.
    if (!(error instanceof SetupFailure)) throw error;
  });
  if (!opened) return files;
  try {
    for (const { run, cwd } of format) {
      context.onStep?.(`Formatting: ${run}`);
      await opened.run(run, { cwd, timeoutSeconds: FORMAT_SECONDS });
    }
    return await opened.snapshot();
  } finally {
    await opened.close();
  }
}

async function rewrittenIn(context: GateContext, checkout: Formatting['checkout'], files: string) {
  const tree = await runFormatter(context, checkout, files);
  const changes = await context.repository.changes(files, tree);
  return { tree, paths: changes.filter(({ status }) => status === 'modified').map(({ path }) => path) };
}

/** Runs the repository's formatter, and keeps what it did to the files in which `written` differs from the checkout. */
export async function formatChange(
  context: GateContext,
  checkout: Formatting['checkout'],
  written: string,
): Promise<Formatting> {
  const { repository, base } = context;
  const own = await changedPaths(context, checkout.tree, written);
  const rewritten = await rewrittenIn(context, checkout, written);
  const texts = await repository.readTexts(
    written,
    rewritten.paths.filter((path) => own.includes(path)),
  );
  const paths = [...texts].flatMap(([path, text]) => (CONFLICT_MARKER.test(text) ? [] : path));

  // The team does not format a file that is unformatted on the base, and would not want all its lines in the diff.
  const onBase = await repository.entries(base);
  const old = paths.filter((path) => onBase.has(path));
  const exempt = old.length
    ? (await rewrittenIn(context, checkout, await repository.overlay(written, base, old))).paths
    : [];
  const kept = paths.filter((path) => !exempt.includes(path));
  return { checkout, written, formatted: await repository.overlay(written, rewritten.tree, kept) };
}

const isOnceIn = (text: string, part: string): boolean =>
  text.includes(part) && text.indexOf(part) === text.lastIndexOf(part);

/** The fewest whole lines that hold the difference and occur once in `right`. */
function editBetween(right: string, wrong: string): Pick<Canary, 'old' | 'new'> {
  const [from = [], to = []] = [right, wrong].map((text) => text.split(/(?<=\n)/));
  const most = Math.min(from.length, to.length);
  let [start, end] = [0, 0];
  while (start < most && from[start] === to[start]) start++;
  while (start + end < most && from.at(-1 - end) === to.at(-1 - end)) end++;
  const part = (lines: string[]): string => lines.slice(start, lines.length - end).join('');
  while (!isOnceIn(right, part(from)) && start + end > 0) [start, end] = start > 0 ? [start - 1, end] : [0, end - 1];
  return { old: part(from), new: part(to) };
}

/** A canary quotes the text that the tester wrote. Where the formatter rewrote that, this makes the same edit again. */
export async function formatCanaries(
  context: GateContext,
  formatting: Formatting,
  canaries: Canary[],
): Promise<Canary[]> {
  const { repository } = context;
  const fitted: Canary[] = [];
  for (const canary of canaries) {
    const { path, old } = canary;
    const written = (await repository.readText(formatting.written, path)) ?? '';
    const formatted = (await repository.readText(formatting.formatted, path)) ?? '';
    if (isOnceIn(formatted, old) || !isOnceIn(written, old)) {
      fitted.push(canary);
      continue;
    }
    const planted = await repository.withFiles(formatting.written, { [path]: written.replace(old, () => canary.new) });
    const wrong = await repository.readText(await runFormatter(context, formatting.checkout, planted), path);
    fitted.push({ ...canary, ...editBetween(formatted, wrong ?? '') });
  }
  return fitted;
}
