import { isScalar } from 'yaml';
import { z } from 'zod';
import { readYaml } from '../../../domain/config/yaml.ts';
import type { Tool } from '../../ports.ts';
import type { CheckKind } from '../stacks/stack.ts';
import { kindOfCommand, kindOfName, rewrites } from './commands.ts';
import { KNOWN_HOOKS } from './pre-commit-hooks.ts';
import { shaped } from './reading.ts';

export const CONFIG = '.pre-commit-config.yaml';

const Words = z.array(z.coerce.string()).optional();
/** pre-commit reads YAML 1.1, where `yes` and `no` are booleans. */
const Flag = z.union([z.boolean(), z.stringbool()]).optional();
const Pattern = z.string().optional();

const Definition = z.object({
  id: z.string(),
  alias: z.string().optional(),
  entry: z.string().optional(),
  language: z.string().optional(),
  args: Words,
  additional_dependencies: Words,
  files: Pattern,
  exclude: Pattern,
  types: Words,
  types_or: Words,
  exclude_types: Words,
  always_run: Flag,
  pass_filenames: Flag,
  require_serial: Flag,
  stages: Words,
});
type Definition = z.infer<typeof Definition>;

const Config = z.object({
  files: Pattern,
  exclude: Pattern,
  default_stages: Words,
  repos: z.array(z.object({ repo: z.string(), hooks: z.array(Definition).default([]) })),
});

/** A hook as a `repo: local` one, which needs no clone. */
export interface LocalHook {
  definition: Omit<Definition, 'stages'>;
  /** The check that runs it. */
  group: string;
  kind: CheckKind;
  mends: boolean;
  tools: Tool[];
}

export interface Hook {
  id: string;
  alias?: string;
  /** Empty for every stage. */
  stages: string[];
  /** Undefined when it cannot run here. */
  local?: LocalHook;
}

/** The others download a toolchain, or need Docker. */
const LANGUAGES = ['system', 'script', 'unsupported', 'unsupported_script', 'pygrep', 'fail', 'python', 'node'];

export const optional = (name: string, version = '*'): Tool => ({ name, version, source: CONFIG, isOptional: true });
const toolsFor = (language?: string): Tool[] => (language === 'node' ? [optional('nodejs')] : []);

function ownHook(definition: Definition): LocalHook | undefined {
  const command = [definition.entry, ...(definition.args ?? [])].join(' ');
  const kind = kindOfCommand(command) ?? kindOfName(definition.id) ?? 'lint';
  // pre-commit hides what a passing hook prints, so its tests could not be named.
  if (!LANGUAGES.includes(definition.language ?? '') || kind === 'test' || /\bdocker\b/.test(command)) return undefined;
  const mends = kind === 'format' || rewrites(command);
  return { definition, group: definition.id, kind, mends, tools: toolsFor(definition.language) };
}

function publishedHook(own: Definition, repo: string, version: string | undefined): LocalHook | undefined {
  const known = KNOWN_HOOKS.get(own.id);
  if (!known || !repo.toLowerCase().includes(known.repo)) return undefined;
  const { package: name, kind, group = own.id } = known;
  const { language } = known.definition;
  const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  const definition = Definition.parse({ ...known.definition, ...given });
  const added = definition.additional_dependencies ?? [];
  const tools = toolsFor(language);
  if (name && !added.some((dependency) => dependency.startsWith(`${name}@`))) {
    if (!version) return undefined;
    if (language === 'system') tools.push(optional(name, version));
    else definition.additional_dependencies = [`${name}${language === 'node' ? '@' : '=='}${version}`, ...added];
  }
  const mends = known.mends || rewrites([definition.entry, ...(definition.args ?? [])].join(' '));
  return { definition, group, kind, mends, tools };
}

/** A `rev` that is a commit has its tag in a comment, where `autoupdate --freeze` puts it. */
function versionOf(rev: unknown): string | undefined {
  const words = isScalar(rev) ? `${rev.source} ${rev.comment ?? ''}`.split(/[\s:]+/) : [];
  return words.map((word) => word.match(/^v?(\d+\.\d[\w.-]*)$/)?.[1]).find(Boolean);
}

export function readHooks(text: string): { files?: string; exclude?: string; hooks: Hook[] } {
  const { document, values } = readYaml(text, { name: CONFIG, verbatim: [] });
  const { files, exclude, default_stages = [], repos } = shaped(CONFIG, Config, values);
  const hooks = repos.flatMap(({ repo, hooks }, index) => {
    const version = versionOf(document.getIn(['repos', index, 'rev'], true));
    return hooks.map(({ stages = default_stages, ...definition }) => ({
      id: definition.id,
      alias: definition.alias,
      stages,
      local: repo === 'local' ? ownHook(definition) : publishedHook(definition, repo, version),
    }));
  });
  return { files, exclude, hooks };
}
