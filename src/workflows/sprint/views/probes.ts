import { cut } from '../../../domain/text/text.ts';
import { isUnexplained, type Probe } from '../../../gates/probes.ts';
import type { Evidence } from '../../../gates/proof/results.ts';
import { details, fence } from '../../../markdown/markdown.ts';
import { blocks, exitOf } from '../../kit/views/parts.ts';

const MAX_CHARS = 1000;

export type LinkTo = (blob: string) => string | undefined;

export function probeTitle(probe: Probe): string {
  const { criterion, result } = probe;
  const subject = criterion ?? 'What should not change';
  if (isUnexplained(probe)) return `${subject}: it differs, and no criterion explains that`;
  const seen = { same: 'the same before and after', differs: 'it differs', varies: 'not compared, since it varies' };
  return `${subject}: ${seen[result]}`;
}

function side(evidence: Evidence, link: string | undefined): string {
  const { label, stdout, stderr } = evidence;
  const output = [stdout, stderr && `[stderr]\n${stderr}`].filter(Boolean).join('\n');
  return blocks(
    `${label}: ${exitOf(evidence)}${output ? '' : ', no output'}${link ? `, [screenshot](${link})` : ''}`,
    output && fence(cut(output, MAX_CHARS), 'text'),
  );
}

export function probeList(probes: readonly Probe[] = [], linkTo?: LinkTo): string | false {
  const entries = probes.map((probe) => {
    const { command, screenshots } = probe;
    const sides = (['before', 'after'] as const).map((when) => {
      const blob = screenshots?.[when];
      return side(probe[when], blob && linkTo?.(blob));
    });
    return details(probeTitle(probe), blocks(fence(cut(command, 2 * MAX_CHARS), 'sh'), ...sides));
  });
  const lead = 'A model chose these commands. Code ran them without the change, and with it.';
  return entries.length > 0 && blocks('### Before and after', lead, ...entries);
}
