import { z } from 'zod';
import { branchName, isBranchName } from '../records/ids.ts';
import { ColdStartMode, RiskLayer } from '../tier.ts';
import { Effort } from './effort.ts';
import { readSettings } from './yaml-settings.ts';

export const CONFIG_PATH = '.github/sprintwright.yml';

/** What `models` may name. */
export const MODEL_KEYS = [
  ...['default', 'secondOpinion'],
  ...['planner', 'contract-reviewer', 'ticket-executor', 'tester', 'test-auditor', 'implementer'],
  ...['test-diagnostician', 'reviewer', 'acceptance-tester', 'post-mortem', 'environment-builder'],
  ...['interviewer', 'researcher', 'feature-planner', 'plan-reviewer', 'debugger', 'architect', 'generator'],
  ...['qa-reviewer', 'code-reviewer', 'security-reviewer'],
  ...['crucible-planner', 'crucible-generator', 'evaluator', 'devils-advocate', 'self-reflector'],
  ...['classifier', 'analyzer', 'builder', 'investigator', 'goal-reviewer'],
  ...['pr-describer', 'answerer', 'sorter'],
];

const NOT_DOCS = '!**/*.{md,mdx,rst,adoc}';
const DEFAULT_RISK_PATHS: Partial<Record<RiskLayer, string[]>> = {
  auth: [
    '**/{auth,authn,authz,authentication,authorization,oauth}/**',
    '**/{auth,authentication,authorization,oauth}.*',
    NOT_DOCS,
  ],
  migration: ['**/migrations/**', '**/db/{migrate,migration}/**', '**/alembic/versions/**', NOT_DOCS],
};

const filled = z.string().trim().min(1, 'must not be empty');
const list = z.union([filled.transform((one) => [one]), z.array(filled)]);
const branch = filled.refine(isBranchName, 'must be a valid branch name');
const positive = z.number().positive('must be more than 0');

const folder = filled.refine(
  (path) => !path.startsWith('/') && !path.split('/').includes('..'),
  'must be a folder inside the repository',
);

const Check = z.strictObject({
  run: filled.describe('The command'),
  paths: list.optional().describe('Globs: the check runs only when a matching file changed'),
  cwd: folder.optional().describe('The folder it runs in'),
  report: folder.optional().describe('The JUnit XML file that the command writes, from its folder. It may be a glob'),
});

const Service = z.strictObject({
  run: filled.describe('The command that starts it'),
  ready: filled.describe('A command that exits 0 once it is up'),
});

const branchTemplate = filled
  .refine((template) => template.includes('{id}'), 'must contain {id}')
  .refine((template) => !/[{}]/.test(branchName(template, 'T-0001', 'a')), 'may use only {id} and {slug}')
  .refine(
    (template) => ['a', ''].every((title) => isBranchName(branchName(template, 'T-0001', title))),
    'must give a valid branch name',
  );

const variableName = z.string().regex(/^[A-Za-z_]\w*$/, 'must be a variable name: letters, digits and _');
const variableValue = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const toolName = z
  .string()
  .regex(/^[a-z0-9_][a-z0-9_.+-]*$/, "must be a package's name on conda-forge, such as nodejs");
const toolVersion = z
  .union([z.string(), z.number()])
  .transform((version) => String(version).trim())
  .refine(
    (version) => /^[\d*<>=!~^v][\w.*<>=!~^,|+ -]*$/.test(version),
    "must be a version, such as '22', '>=3.12' or '*'",
  );

export const Config = z.strictObject({
  label: filled.max(50, 'must be at most 50 characters').default('generate').describe('The label that starts a sprint'),
  baseBranch: branch.optional().describe('The branch that work starts from. Unset: the default branch'),
  branchTemplate: branchTemplate.default('ticket-{id}-{slug}').describe("The name of a sprint's branch"),
  tools: z
    .record(toolName, toolVersion)
    .optional()
    .describe("Toolchains and system libraries by conda-forge's names, each with a version or '*'"),
  setup: list.optional().describe('Commands that install dependencies. Unset: detected'),
  checks: z
    .record(filled, z.union([filled.transform((run): z.infer<typeof Check> => ({ run })), Check]))
    .optional()
    .describe('Commands that must pass, by name. The canary uses the one named test. Unset: detected'),
  format: list.optional().describe('Commands that code runs on a change before the gates. Unset: detected'),
  env: z.record(variableName, variableValue).prefault({}).describe('Variables for every command in the sandbox'),
  services: z.record(filled, Service).prefault({}).describe('Servers started inside each sandbox, by name'),
  testPaths: list.optional().describe('Globs of test files. Unset: the usual layouts of each stack'),
  protectedPaths: list.prefault([]).describe('Globs of files that no role may change'),
  riskPaths: z
    .partialRecord(RiskLayer, list)
    .prefault(DEFAULT_RISK_PATHS)
    .describe('Globs by risk layer, from which the drift gate decides the tier again'),
  secretsAllowedIn: list.prefault([]).describe('Globs of fixtures that may hold what looks like a credential'),
  coldStart: ColdStartMode.default('floor').describe(
    'In a new repository: raise T1 to T2 (floor), run every sprint as T2 (force), or neither',
  ),
  contract: z
    .strictObject({
      approval: z.enum(['auto', 'required']).default('auto').describe('required: wait for /sprint approve'),
    })
    .prefault({}),
  autoContinue: z.boolean().default(true).describe('Start the next sprint when a pull request merges'),
  models: z
    .partialRecord(z.enum(MODEL_KEYS), filled)
    .transform((models) => models as Record<string, string>)
    .prefault({})
    .describe('Model ids for default, secondOpinion, or a role by its name'),
  effort: z
    .partialRecord(z.enum(MODEL_KEYS.filter((key) => key !== 'secondOpinion')), Effort)
    .transform((efforts) => efforts as Record<string, Effort>)
    .prefault({})
    .describe('How hard the model thinks, for default or a role by its name'),
  budget: z
    .strictObject({
      usd: positive.default(10).describe('US dollars for one sprint or one tree'),
      minutes: positive.default(120).describe('Working time for one sprint or one tree'),
      turns: positive.int().optional().describe('Model calls for one fork. Else dollars and time bound it'),
      dailyUsd: positive.default(50).describe('US dollars a day for the repository'),
    })
    .prefault({}),
  proof: z
    .strictObject({
      hunkMinutes: z
        .number()
        .min(0, 'must be 0 or more')
        .default(2)
        .describe('Time to run the tests on mutants of the changed lines. 0: off'),
    })
    .prefault({}),
  prove: z
    .strictObject({
      labels: list.prefault([]).describe('A pull request with one of these labels gets /prove unasked'),
      authors: list.prefault([]).describe('A pull request by one of these accounts gets /prove unasked'),
    })
    .prefault({}),
  pullRequest: z
    .strictObject({
      draft: z.boolean().default(false).describe('Open pull requests as drafts'),
      labels: list.prefault([]).describe('Labels to add'),
      reviewers: list.prefault([]).describe('Reviewers to request'),
      signOff: z.boolean().default(false).describe('Add a Signed-off-by trailer to commits'),
    })
    .prefault({}),
  language: filled.optional().describe("The language that models write in for people. Unset: the Story's"),
  allowedBots: list.prefault([]).describe('Bots whose labels, commands and reviews count'),
  bugReports: filled
    .regex(/^[\w.-]+\/[\w.-]+$/, 'must be a repository, as owner/name')
    .optional()
    .describe('The repository in which faults of the machinery are filed'),
  dev: z
    .strictObject({
      maxDepth: z.int().min(0, 'must be 0 or more').default(3).describe('How often /dev may split work. 0: never'),
    })
    .prefault({}),
});
export type Config = z.infer<typeof Config>;

/** `undefined` is a repository with no configuration file. */
export const parseConfig = (text: string | undefined): Config =>
  readSettings(text ?? '', Config, { name: CONFIG_PATH, verbatim: ['env', 'tools'] });
