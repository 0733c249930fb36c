import { CONFIG_PATH } from '../domain/config/config.ts';
import { matcher } from '../domain/globs.ts';
import { findSecrets } from '../domain/secrets.ts';
import type { GateResult } from './proof/results.ts';
import type { GateContext } from './runtime/context.ts';
import { runGate, Unmet } from './runtime/run-gate.ts';
import { code, codes, some } from './runtime/words.ts';

export function scanSecrets(context: GateContext, tree: string): Promise<GateResult> {
  const { repository, base, config } = context;
  return runGate(context, 'secrets', async (gate) => {
    const isAllowed = matcher(config.secretsAllowedIn);
    const [before, after] = [await repository.entries(base), await repository.entries(tree)];
    // A file that only moved adds nothing, unless it left the place where it was allowed.
    const known = new Set([...before].filter(([path]) => !isAllowed(path) && !after.has(path)).map(([, { id }]) => id));
    const added = await repository.addedLines(base, tree);
    const findings = await findSecrets(
      added.filter(({ path }) => !isAllowed(path) && !known.has(after.get(path)?.id ?? '')),
    );
    const exempt = added.map(({ path }) => path).filter((path) => isAllowed(path));
    if (exempt.length > 0) gate.doubt(`\`secretsAllowedIn\` kept the scan from ${codes(exempt)}.`);
    if (findings.length === 0) return 'The scan of the added lines finds no credential of a known form.';
    const places = some([...new Set(findings.map(({ path, line, kind }) => `${code(path)} line ${line} (${kind})`))]);
    throw new Unmet(
      `What looks like a credential is added in ${places}. Remove it or, if it is a dummy in a fixture, add that path to \`secretsAllowedIn\` in ${code(CONFIG_PATH)} on the base branch.`,
    );
  });
}
