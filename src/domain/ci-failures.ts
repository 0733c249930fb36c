import { z } from 'zod';
import { lastLines } from './text/text.ts';

/** What a failed check tells: the log up to its error, or else its summary and annotations. */
export interface CheckReport {
  text: string;
  isLog: boolean;
}

/** Why a failed check gets no repair. */
// biome-ignore format: a list of words
export const Cause = z.enum([
  'title', 'commits', 'cla', 'dco', 'labels', 'approval', 'secrets', 'runner', 'action', 'base', 'silent',
]);
export type Cause = z.infer<typeof Cause>;

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

const NAME_FILLER =
  /^(pr|prs|pull|requests?|check(s|er|ed)?|lint(er)?|validat(e|ion|or)|verify|require[ds]?|enforce|ensure|has|is|for|the|and|of|format|status|ci|main|bot|action|job|github|google|license|assistant|conventional|code|owners?|target|\d+)$/;

/** A name counts only if it says nothing else, so that `test (labels)` is still a test. */
const BY_NAME: [Cause, RegExp][] = [
  ['title', /^( titles?| semantic)+$/],
  ['commits', /^( (semantic )?commits?( messages?| msg)?| commitlint| gitlint| commitizen)+$/],
  ['cla', /^( cla( signed)?| easycla| claassistant| eclipsefdn eca)+$/],
  ['dco', /^( dco|( commits?)? sign(ed)? ?off( by)?)+$/],
  ['labels', /^( labels?| labell?er| milestone| wip)+$/],
  ['approval', /^( (reviews? )?approvals?| approved| pullapprove)+$/],
];

const BY_ERROR: [Cause, RegExp][] = [
  [
    'runner',
    /runner has received a shutdown signal|runner.{0,80} lost communication with the server|job was not (acquired|started)/i,
  ],
  [
    'title',
    /found in pull request title|\b(PR|pull request) title\b.{0,80}\b(must|should|does ?n.?t|is not|invalid|exceeds)|\binvalid (PR|pull request) title|add a semantic (commit or )?PR title/i,
  ],
  [
    'commits',
    /commit messages? with errors|\bcommit (messages?|subject)\b.{0,80}\b(must|should|does ?n.?t|is not|invalid)/i,
  ],
  ['cla', /contributor licen[cs]e agreement|\bsign(ed)? (the|our|a) CLA\b/i],
  ['dco', /(missing|no|without|lacks?)( an?)? .?signed-off-by|sign-off is missing|incorrectly signed off/i],
  [
    'labels',
    /^\W*(error\W+)?Label error\.|\b(PR|pull request)\b.{0,40}\b(must|needs?|requires?|missing)\b.{0,40}\blabels?\b/im,
  ],
  ['approval', /\b(needs?|requires?|awaiting|waiting for)\b.{0,20}\b(approvals?|approving reviews?)\b/i],
  [
    'secrets',
    /Input required and not supplied: \S*(token|key|secret|password)|Resource not accessible by integration|Username and password required|Credentials could not be loaded/i,
  ],
  [
    'secrets',
    /\b([A-Z_]+_(TOKEN|SECRET|API_KEY|PASSWORD)|[Ss]ecret [A-Z_]+)\b.{0,30}\b(not set|not provided|is missing|is empty|is required)/,
  ],
];

const COMMITLINT_RULE = /✖ .*\[(type|scope|subject|header|body|footer)-[a-z-]+\]\s*$/m;
const PIPED_TITLE = /\b(echo|printf) .*\|.*commitlint/;
const EXIT_CODE = /Process completed with exit code \d+\.?/g;
const LINES_BEFORE_EXIT = 4;
/** A test that failed may quote any message. */
const TEST_OUTPUT = /\bAssertionError\b|^\s*(not ok|FAIL(ED)?|--- FAIL:?) |\b[1-9]\d* (tests? )?(failed|failing)\b/m;
const LINES_OF_STEP = 60;

/** The lines of a log that say why the job ended. */
function errorsIn(log: string): string {
  const marked = log.match(/(?<=^##\[error\]).*/gm)?.filter((line) => line.replace(EXIT_CODE, '').trim()) ?? [];
  return marked.length > 0 ? marked.join('\n') : lastLines(log, LINES_BEFORE_EXIT);
}

const SAYS_NOTHING =
  /^(the|this|your|an?|of|on|in|at|is|was|has|have|to|for|with|after|not|cannot|could|be|due|some(thing)?|wrong|there|see|details?|logs?|more|ci|circleci|travis|jenkins|buildkite|appveyor|gitlab|drone|azure|teamcity|vercel|netlify|buil[dt]s?|tests?|jobs?|checks?|commit|pipeline|workflow|run|step|deploy(ment)?|preview|complete[d]?|finished|fail(s|ed|ing|ure)?|error(s|ed)?|timed|out|minutes?|seconds?|min|sec|\d+[ms]?)$/;

/** Whether it only says that something failed, as “Your tests failed on CircleCI” does. */
function isSilent({ text, isLog }: CheckReport): boolean {
  const words = wordsIn(text.replace(EXIT_CODE, '').replace(/https?:\/\/\S+|##\[error\]/g, ''));
  return isLog ? words.length === 0 : words.every((word) => SAYS_NOTHING.test(word));
}

function causeByName(name: string): Cause | undefined {
  const words = wordsIn(name).filter((word) => !NAME_FILLER.test(word));
  return BY_NAME.find(([, topic]) => topic.test(` ${words.join(' ')}`))?.[0];
}

function causeByError({ text, isLog }: CheckReport): Cause | undefined {
  const end = lastLines(text, LINES_OF_STEP).replace(/^.{1000,}/gm, '');
  if (TEST_OUTPUT.test(end)) return undefined;
  if (COMMITLINT_RULE.test(end)) return PIPED_TITLE.test(end) ? 'title' : 'commits';
  // An annotation on a file is about the code, whatever its words.
  const errors = isLog ? errorsIn(end) : end.replace(/^\S+:\d+: .*/gm, '');
  return BY_ERROR.find(([, pattern]) => pattern.test(errors))?.[0];
}

export interface Failure {
  name: string;
  needsAction: boolean;
  failsOnBase: boolean;
  report: CheckReport;
}

/** Nothing, when a change to the code may mend it. */
export function whyNotRepaired({ name, needsAction, failsOnBase, report }: Failure): Cause | undefined {
  const [byName, byError] = [causeByName(name), causeByError(report)];
  if (byError === 'runner' || byError === 'secrets') return byError;
  const cause = byName ?? byError;
  if (cause) return cause;
  if (needsAction) return 'action';
  if (failsOnBase) return 'base';
  return isSilent(report) ? 'silent' : undefined;
}
