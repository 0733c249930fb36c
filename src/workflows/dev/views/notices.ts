import { CONFIG_PATH } from '../../../domain/config/config.ts';
import { cut, oneLine } from '../../../domain/text/text.ts';
import { bullets, code, details, fence, plain } from '../../../markdown/markdown.ts';
import { blocks, sentence } from '../../kit/views/parts.ts';
import type { Dev, Result } from '../state.ts';

const MAX_CHARS = 2000;

export interface Fault {
  step: string;
  error: string;
}

interface BugIssue {
  title: string;
  body: string;
}

export const KIND_NAMES: Record<Result['kind'], string> = {
  qa: 'Q&A',
  operations: 'Operations',
  investigation: 'Investigation',
  development: 'Development',
};

export const limitNotice = (name: string | undefined, maxDepth: number): string =>
  `Splitting is limited to depth ${maxDepth}, so ${name ? `the workstream ${code(name)}` : 'this request'} runs as one. To let it split, raise \`dev.maxDepth\` in ${code(CONFIG_PATH)}.`;

export const adaptiveNotice = ({ step, error }: Fault, kind: Result['kind'], bug: string): string =>
  blocks(
    `**[ADAPTIVE]** The step ${code(step)} broke, so the task now runs directly as ${KIND_NAMES[kind]}.`,
    fence(cut(error, MAX_CHARS), 'text'),
    bug,
  );

export const faultNotice = (step: string, bug: string): string =>
  blocks(`The failure in ${code(step)} may be a fault of Sprintwright itself.`, bug);

export const bugIssue = ({ config, dev }: Dev, { step, error }: Fault, task: string): BugIssue => ({
  title: plain(cut(`/dev broke in ${step}: ${oneLine(error).split('. ')[0]}`, 120)),
  body: blocks(
    `### Error in ${code(step)}`,
    fence(cut(error, MAX_CHARS), 'text'),
    '### To reproduce',
    fence(`/dev ${cut(task, MAX_CHARS)}`, 'text'),
    bullets([
      `Depth: ${dev.depth} of ${config.dev.maxDepth}`,
      `Configured models: ${code(JSON.stringify(config.models))}`,
    ]),
  ),
});

export const filedBug = (url: string): string => `It is filed as a bug: ${url}`;

export const unfiledBug = ({ title, body }: BugIssue, refusal?: string): string =>
  blocks(
    refusal && `The bug could not be filed. ${sentence(refusal)}`,
    details('A bug report, ready to paste', fence(`${title}\n\n${body}`, 'markdown')),
  );
