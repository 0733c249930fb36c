import { z } from 'zod';
import { Cause } from '../../domain/ci-failures.ts';
import { Contract, Criterion } from '../../domain/contract.ts';
import { Ticket } from '../../domain/records/ticket.ts';
import { TierDecision } from '../../domain/tier.ts';
import { Verdict } from '../../domain/verdict.ts';
import { Mutation } from '../../gates/mutants/search.ts';
import { Probe } from '../../gates/probes.ts';
import { Evidence, GateResult, TestPlan } from '../../gates/proof/results.ts';
import { Chain } from '../chains/state.ts';
import { Replies } from '../kit/agents/judgement.ts';
import {
  Assignment,
  type CommonPhase,
  escalateReplies,
  isPhase,
  list,
  treeOf,
  type With,
  Work,
  workReplies,
} from '../kit/state/work.ts';
import { Proof } from './proof/proof.ts';
import { type NewCriteria, revisedCriteria } from './revision/criteria.ts';
import { Thread } from './revision/request.ts';
import { TheirChange } from './revision/their-changes.ts';
import { Acceptance } from './roles/acceptance-tester.ts';
import { NoContract } from './roles/planner.ts';

export const Offer = z.object({
  contract: Contract.optional(),
  noContract: NoContract.optional(),
  /** The planner's remarks, for the roles that build and for the maintainer. */
  notes: z.string().optional(),
  onBase: z.array(Evidence),
  review: Verdict.optional(),
});
export type Offer = z.infer<typeof Offer>;

/** Work on a pull request that is already open. */
export const FollowUp = z.object({
  kind: z.enum(['revision', 'ci', 'conflict', 'push']),
  request: z.string(),
  summary: z.string().optional(),
  /** The maintainers' own words in a revision's request. */
  wish: z.string().optional(),
  /** The contract's, before this revision changed them. */
  criteria: z.array(Criterion).optional(),
  /** Review comments to answer. */
  threads: list(z.int()),
  /** Files that a merge left conflict markers in. */
  marked: z.array(z.string()).optional(),
  replies: Replies.default([]),
  reviewThreads: z.array(Thread).optional(),
  testerReplies: Replies.optional(),
  /** To a question outside the review threads. */
  answer: z.string().optional(),
  isInConversation: z.boolean().optional(),
  /** The id of the last message that asked for it. */
  askedBy: z.string().optional(),
  /** The branch and the work as a revision found them. */
  from: z.object({ head: z.string(), tree: z.string() }).optional(),
  /** The tester is called only if behaviour turns out to change. */
  isCoderFirst: z.boolean().optional(),
  /** It changed nothing, and only its answers are left to post. */
  isOnlyAnswered: z.boolean().optional(),
});
export type FollowUp = z.infer<typeof FollowUp>;

export const CheckRun = z.object({
  head: z.string(),
  conclusion: z.enum(['success', 'failure', 'cancelled']).nullable(),
});

export const Sprint = Work.extend({
  storedTicket: Ticket.optional(),
  /** What a person overruled with `/escalate force`. */
  forced: list(z.enum(['contract', 'dependency', 'drift'])),
  offers: list(Offer),
  contractBy: z.enum(['planner', 'person', 'ticket', 'dry-run']).default('planner'),
  decision: TierDecision.optional(),

  /** The base with the tester's work alone. */
  testsTree: z.string().optional(),
  /** The files of a tester that failed before it said which of them are held out. */
  draftTree: z.string().optional(),
  plan: TestPlan.optional(),
  /** The tester's files that a role that writes code has been given. */
  seenTests: list(z.string()),
  red: GateResult.extend({ testsTree: z.string() }).optional(),
  gates: list(GateResult),
  /** The held-out files that the gates took to stay with the proof. The first release shipped them all. */
  unshipped: z.array(z.string()).optional(),
  acceptance: Acceptance.optional(),
  /** The trees that the gates ran on, and that a judge ruled on. */
  gatesTree: z.string().optional(),
  rulingsTree: z.string().optional(),
  /** By phase, the tree that its judge last saw. */
  judgedTrees: z.record(z.string(), z.string()).optional(),
  /** The code outgrew its tier. It is kept from the tester's side, which now does what that tier had left out. */
  isCodeKept: z.boolean().optional(),
  /** The judge's commands, as they ran on `base` and on `tree`. */
  probes: z.object({ base: z.string(), tree: z.string(), results: z.array(Probe) }).optional(),
  hunks: Mutation.optional(),
  /** The tester has had its one round on the mutants that survive. */
  hasShownSurvivors: z.boolean().optional(),
  /** What the role that wrote the code wants its reviewer to know. */
  notes: z.string().optional(),
  /** Its replies to review comments, outside a follow-up. */
  replies: Replies.optional(),
  mends: list(z.string()),
  /** Cases that fail, and were taken out of the tests since nobody asked for them. */
  setAside: z.array(z.string()).optional(),
  attempts: list(z.string()),
  lessons: z
    .object({ lessons: z.array(z.object({ event: z.string(), action: z.string() })), cited: z.array(z.string()) })
    .optional(),

  /** The summary of each revision and repair that has shipped. */
  revised: z.array(z.string()).optional(),
  /** What we claim of the branch's head, from the time that it first ships. */
  headProof: Proof.optional(),
  /** The tree last pushed with a proof, and the items that a merge of the head meets, whatever contract is in hand. */
  shipped: Contract.pick({ items: true, completes: true }).extend({ tree: z.string() }).optional(),
  /** The Story's issue as it was last seen, which people may have edited since the sprint began. */
  issueNow: Assignment.pick({ items: true, isLast: true }).optional(),
  /** The description has said `Closes`. That may still stand in a line that a person has edited since. */
  hasSaidCloses: z.boolean().optional(),
  digest: z.string().optional(),
  checkRun: CheckRun.optional(),
  followUp: FollowUp.optional(),
  /** Reviews and failed checks that were already taken up. */
  handled: list(z.string()),
  /** The advice of each `/revise` that is still to be taken up. */
  revisions: list(z.string()),
  askedBy: FollowUp.shape.askedBy,
  theirChanges: z.array(TheirChange).optional(),
  ciRepairs: z.int().default(0),
  titleMends: z.int().optional(),
  /** The failed checks that people were told of, in place of a repair. */
  unrepaired: z.array(z.object({ name: z.string(), cause: Cause })).optional(),
  chain: Chain.optional(),
});
export type Sprint = z.infer<typeof Sprint>;

/** Each follow-up has its own rounds. The head keeps the Check Run that it has, which is still true of it. */
export function following(sprint: Sprint, followUp: Pick<FollowUp, 'kind' | 'request'> & Partial<FollowUp>): Sprint {
  const fresh = { checkRun: undefined, failures: {}, attempts: [], feedback: undefined };
  // Older runs, and workstreams' judges, did not note which tree their evidence is about.
  const { gatesTree = treeOf(sprint), rulingsTree = treeOf(sprint) } = sprint;
  const hasUnread = sprint.hasUnread || followUp.kind === 'revision';
  return { ...sprint, ...fresh, hasUnread, gatesTree, rulingsTree, followUp: FollowUp.parse(followUp) };
}

const visibleIn = ({ plan }: Sprint): string[] =>
  plan?.kind === 'tests' ? plan.paths.filter((path) => !plan.heldOut.paths.includes(path)) : [];

export const withTestsSeen = (sprint: Sprint): Sprint => ({
  ...sprint,
  seenTests: [...new Set([...sprint.seenTests, ...visibleIn(sprint)])],
});

/** Each round of a revision states all that it adds, so a later one takes the place of an earlier one. */
export function withNewCriteria<State extends Sprint>(sprint: State, given: NewCriteria): State {
  const { followUp, contract } = sprint;
  if (followUp?.kind !== 'revision' || !contract || !given) return sprint;
  const { criteria = contract.criteria } = followUp;
  return {
    ...sprint,
    followUp: { ...followUp, criteria },
    contract: { ...contract, criteria: revisedCriteria(criteria, given) },
  };
}

export const withChain = <State extends Chained>(sprint: State, change: Partial<Chain>): State => ({
  ...sprint,
  chain: { ...sprint.chain, ...change },
});

/** The commands that answer what a sprint is waiting for. */
export function sprintReplies(sprint: Sprint, phase: string): string[] {
  const { escalation, offers, contract } = sprint;
  if (isSprintPhase(phase, 'approval'))
    return ['/sprint approve', ...escalateReplies({ renegotiate: 1, edit: 1, skip: 1, abort: 1 })];
  if (!isSprintPhase(phase, 'escalated') || !escalation) return workReplies(sprint, phase);
  const isDisputed = !contract && offers.at(-1)?.contract && offers.at(-1)?.review?.verdict === 'fail';
  const { needsPush } = escalation;
  // These phases only talk to GitHub, and would fail alike with any other work.
  const isAboutWork = !isSprintPhase(escalation.phase, 'open-pull', 'inspect');
  return escalateReplies({
    retry: !needsPush,
    resume: isAboutWork && sprint.pushed && sprint.decision,
    renegotiate: isAboutWork && !needsPush && (offers.length > 0 || contract),
    edit: isSprintPhase(escalation.phase, 'contract', 'contract-review'),
    force: isDisputed || escalation.kind === 'drift',
    skip: true,
    abort: true,
  });
}

export type Agreed = With<Sprint, 'contract'>;

/** What the gates need. */
export const PROVABLE = ['contract', 'decision', 'baseline'] as const;
export type Provable = With<Sprint, (typeof PROVABLE)[number]>;

/** What a commit with its records needs. */
export const RECORDABLE = ['contract', 'decision', 'ids', 'branch'] as const;
export type Recordable = With<Sprint, (typeof RECORDABLE)[number]>;

export type OnBranch = With<Sprint, 'branch' | 'pushed'>;

/** The sprint of `/feature`, `/bugfix` or `/refactor`. */
export type Chained = With<Sprint, 'chain'>;

/** The phases of a sprint, and those that a chain has besides. */
// biome-ignore format: a line for each stage
export type SprintPhase =
  | 'identify' | 'prepare' | 'contract' | 'contract-review' | 'tier' | 'approval'
  | 'execute' | 'verify-local' | 'red-test' | 'audit-tests' | 'implement' | 'verify-test'
  | 'review-impl' | 'e2e-evaluate' | 'post-mortem'
  | 'untested-hunks' | 'ship' | 'open-pull' | 'in-review' | 'inspect' | 'reprove' | 'resume'
  | 'interview' | 'research' | 'qa-review' | 'code-review'
  | CommonPhase;
export const isSprintPhase = isPhase<SprintPhase>;
