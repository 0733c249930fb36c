import { z } from 'zod';
import { filled } from './text/filled.ts';
import { RiskLayer, TierMetadata } from './tier.ts';

export const CommitType = z.enum([
  'feat',
  'fix',
  'docs',
  'refactor',
  'test',
  'perf',
  'style',
  'build',
  'ci',
  'chore',
  'revert',
]);
export type CommitType = z.infer<typeof CommitType>;

const shownItems = z
  .array(z.int().positive())
  .optional()
  .describe('Those of dod_items that this criterion shows. Leave it out where there is only one');

const says = filled.optional().describe('What the command shows, as one short sentence for the pull request');

/** A contract as the planner, or a person with `/escalate edit`, writes it. */
export const Proposal = z.object({
  title: filled
    .max(200)
    .regex(/^[^\r\n]*$/, 'must be one line')
    .describe('One line of at most 60 characters that names the value, with no type prefix'),
  type: CommitType,
  dod_items: z
    .array(z.int().positive())
    .min(1)
    .describe('Numbers of the Definition of Done items this sprint works on'),
  completes: z.boolean().describe('False when the sprint only advances those items'),
  scope: z.array(filled).min(1).max(3).describe('What will be true afterwards. Public names, but no internal ones'),
  acceptance_criteria: z
    .array(
      z.union(
        [
          z.strictObject({ exec: filled, says, items: shownItems }),
          z.strictObject({ assert: filled, items: shownItems }),
        ],
        'must be {exec: command} or {assert: statement}, with any `items` as a list of numbers',
      ),
    )
    .min(2)
    .max(20),
  risk_layer: RiskLayer,
  surface: z
    .int()
    .nonnegative()
    .describe('How many files will change, docs included, not counting tests and lock files'),
  story_progress: filled.describe('What the Story gains'),
  decisions: z
    .array(filled)
    .optional()
    .describe(
      'Each choice that you made where the Story is open, and that its author might make otherwise: one sentence',
    ),
  new_design: z.boolean().optional().describe('For risk ui: true when the Story asks for a new visual design'),
});
export type Proposal = z.infer<typeof Proposal>;

export const Criterion = z.object({
  id: z.string(),
  kind: z.enum(['exec', 'assert']),
  text: z.string(),
  /** What a command shows, in words. */
  says: z.string().optional(),
  /** A revision brought it, after the contract was agreed. */
  isRevised: z.boolean().optional(),
  /** The contract's items that it shows. */
  items: z.array(z.string()).optional(),
});
export type Criterion = z.infer<typeof Criterion>;

export const Contract = z.object({
  title: z.string(),
  type: CommitType,
  /** Items are named by text, so that reordering the Story's list loses nothing. */
  items: z.array(z.string()),
  completes: z.boolean(),
  scope: z.array(z.string()),
  criteria: z.array(Criterion),
  /** A ticket written by other tools may have none. */
  metadata: TierMetadata.optional(),
  storyProgress: z.string(),
  newDesign: z.boolean(),
  /** What the Story left open, and how it was decided. */
  decisions: z.array(z.string()).optional(),
});
export type Contract = z.infer<typeof Contract>;

export const criterionId = (index: number): string => `AC-${index + 1}`;

/** `items` is the text of the Story's whole list, which the proposal's `dod_items` count into. */
export function contractFrom(proposal: Proposal, items: readonly string[]): Contract {
  const textsOf = (numbers: number[]): string[] => items.filter((_, index) => numbers.includes(index + 1));
  const criteria = proposal.acceptance_criteria.map(
    (criterion, index): Criterion => ({
      id: criterionId(index),
      ...('exec' in criterion ? { kind: 'exec', text: criterion.exec } : { kind: 'assert', text: criterion.assert }),
      ...('says' in criterion && criterion.says && { says: criterion.says }),
      ...(criterion.items && { items: textsOf(criterion.items) }),
    }),
  );
  return {
    title: proposal.title,
    type: proposal.type,
    items: textsOf(proposal.dod_items),
    completes: proposal.completes,
    scope: proposal.scope,
    criteria,
    metadata: {
      verifiability: criteria.some(({ kind }) => kind === 'exec') ? 'exec' : 'manual',
      risk_layer: proposal.risk_layer,
      surface: proposal.surface,
    },
    storyProgress: proposal.story_progress,
    newDesign: proposal.new_design ?? false,
    ...(!!proposal.decisions?.length && { decisions: proposal.decisions }),
  };
}

/** The inverse of `contractFrom`, for a person to edit. */
export function proposalFrom(contract: Contract, items: readonly string[]): Proposal {
  const numbersOf = (texts: string[]): number[] => texts.map((text) => items.indexOf(text) + 1);
  return {
    title: contract.title,
    type: contract.type,
    dod_items: numbersOf(contract.items),
    completes: contract.completes,
    scope: contract.scope,
    acceptance_criteria: contract.criteria.map(({ kind, text, says, items: shown }) => ({
      ...(kind === 'exec' ? { exec: text, ...(says && { says }) } : { assert: text }),
      ...(shown && { items: numbersOf(shown) }),
    })),
    risk_layer: contract.metadata?.risk_layer ?? 'logic',
    surface: contract.metadata?.surface ?? 0,
    story_progress: contract.storyProgress,
    ...(contract.newDesign && { new_design: true }),
    ...(contract.decisions && { decisions: contract.decisions }),
  };
}

/** A criterion that names no items shows the contract's only one. */
export const criteriaOf = ({ criteria, items }: Contract, item: string): Criterion[] =>
  criteria.filter((criterion) => criterion.items?.includes(item) ?? items.length === 1);

/** A judge's pass needs a ruling on these. One that a revision brought is merely not proved without it. */
export const mustBeRuled = ({ criteria }: Contract): Criterion[] => criteria.filter(({ isRevised }) => !isRevised);

/** Why the criteria do not cover the items that the proposal claims, if they do not. */
export function whyNotCovered({
  dod_items,
  acceptance_criteria,
}: Pick<Proposal, 'dod_items' | 'acceptance_criteria'>): string | undefined {
  const claimed = [...new Set(dod_items)];
  const shown = acceptance_criteria.flatMap(({ items }) => items ?? (claimed.length === 1 ? claimed : []));
  const stray = shown.find((number) => !claimed.includes(number));
  if (stray) return `A criterion’s \`items\` has ${stray}, which is not in \`dod_items\`.`;
  const bare = claimed.filter((number) => !shown.includes(number));
  if (bare.length === 0) return undefined;
  return `No criterion shows item ${bare.join(', ')}. Give each criterion \`items\`, the numbers of the items that it shows. An item that none shows needs a criterion, or must leave \`dod_items\`.`;
}

const SMALL_FIX = { files: 3, criteria: 5 };

/** For a model's proposal alone: a person may ask for what they like. */
export function whyOutOfProportion({ type, dod_items, surface, acceptance_criteria }: Proposal): string | undefined {
  const isSmallFix = type === 'fix' && dod_items.length === 1 && surface <= SMALL_FIX.files;
  if (!isSmallFix || acceptance_criteria.length <= SMALL_FIX.criteria) return undefined;
  return `A small fix has at most ${SMALL_FIX.criteria} criteria, and mostly two or three. Join those that state one rule, and leave out remote cases that nobody asked for.`;
}

/** A refactoring or a change to tests alone has no behaviour that could fail beforehand. */
export const keepsBehaviour = ({ type }: Pick<Contract, 'type'>): boolean => type === 'refactor' || type === 'test';
