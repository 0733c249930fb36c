import { z } from 'zod';
import { type Convention, combined, namesIn } from './convention.ts';
import { valuesIn } from './values.ts';

/** The settings of the Semantic PRs App. */
export const SEMANTIC_FILE = '.github/semantic.yml';

const Names = z
  .union([z.array(z.unknown()), z.string().transform((lines) => lines.split('\n'))])
  .transform(namesIn)
  .optional()
  .catch(undefined);

const Settings = z.object({
  enabled: z.unknown().optional(),
  types: Names,
  scopes: Names,
  requireScope: z.unknown().optional(),
  subjectPattern: z.string().optional().catch(undefined),
  /** A form of the repository's own, which we cannot write. */
  headerPattern: z.unknown().optional(),
});

const Step = z.object({ uses: z.string().optional(), with: z.unknown().optional() }).catch({});
const Workflow = z.object({ jobs: z.record(z.string(), z.object({ steps: z.array(Step) }).catch({ steps: [] })) });

function conventionOf(settings: unknown): Convention | undefined {
  const { data } = Settings.safeParse(settings ?? {});
  if (!data || data.enabled === false || data.headerPattern) return undefined;
  const { types, scopes, requireScope, subjectPattern } = data;
  const needsScope = String(requireScope) === 'true' || undefined;
  return { form: 'typed', types, scopes, needsScope, pattern: subjectPattern?.trim() };
}

/** What the App's settings and the `action-semantic-pull-request` steps of these workflows ask of a title. */
export function semanticConvention(settings: string | undefined, workflows: string[]): Convention {
  const steps = workflows
    .filter((text) => text.includes('semantic-pull-request'))
    .flatMap((text) => Object.values(Workflow.safeParse(valuesIn(text)).data?.jobs ?? {}))
    .flatMap((job) => job.steps.filter(({ uses }) => uses?.includes('semantic-pull-request')));
  return combined(
    settings === undefined ? undefined : conventionOf(valuesIn(settings)),
    ...steps.map((step) => conventionOf(step.with)),
  );
}
