import { z } from 'zod';
import { readYaml } from '../../../domain/config/yaml.ts';
import { Problem } from '../../../domain/problem.ts';
import { cutAtWord, oneLine } from '../../../domain/text/text.ts';
import type { Repository } from '../../../workspace/git/repository.ts';

const CONTRIBUTING = /^(\.github\/|docs\/)?contributing(\.(md|rst|txt|adoc))?$/i;
const SKILL = /(^|\/)SKILL\.md$/;
const FRONT_MATTER = /^\uFEFF?---\r?\n(.*?)\r?\n---/s;
const MAX_SKILLS = 20;
const MAX_SKILL_CHARS = 300;

const Skill = z.object({ name: z.string().optional(), description: z.string().optional() });

/** A skill whose front matter cannot be read is still offered, by its path. */
function describeSkill(path: string, text: string): string {
  let about = '';
  try {
    const { values } = readYaml(FRONT_MATTER.exec(text)?.[1] ?? '', { name: path, verbatim: [] });
    const { name, description } = Skill.safeParse(values).data ?? {};
    about = [name, description].filter(Boolean).join(': ');
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
  return `${path} (skill) ${cutAtWord(oneLine(about), MAX_SKILL_CHARS)}`.trim();
}

/** The contributing guide and the skills, for a role to read if it needs them. */
export async function guidesAt(repository: Repository, commit: string): Promise<string> {
  const paths = await repository.listFiles(commit);
  const skills = paths.filter((path) => SKILL.test(path));
  const texts = await repository.readTexts(commit, skills.slice(0, MAX_SKILLS));
  const lines = [
    ...paths.filter((path) => CONTRIBUTING.test(path)).map((path) => `${path} (contributing guide)`),
    ...[...texts].map(([path, text]) => describeSkill(path, text)),
    ...(skills.length > MAX_SKILLS ? [`${skills.length - MAX_SKILLS} more files are named SKILL.md.`] : []),
  ];
  return lines.length > 0 ? ['Read one only if it bears on your task.', ...lines].join('\n') : '';
}
