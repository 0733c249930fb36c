import type { Machine } from './machine.ts';
import type { Toolset } from './settings.ts';

type Env = Record<string, string>;

/** The machine's variables, then those of the repository's tools, then the repository's own. */
export function commandEnv(
  machine: Machine,
  { home, tmp, root }: { home: string; tmp: string; root: string },
  { toolset, env = {} }: { toolset?: Toolset; env?: Env },
): Env {
  const over = (base: Env, added: Env): Env => {
    const expand = (value: string): string =>
      value
        .replace(/(?<=^|[:=\s])\/workspace(?=$|[/:\s])/g, () => root)
        .replace(/\$(?:(PATH|HOME)\b|\{(PATH|HOME)\})/g, (_, bare, braced) => base[bare ?? braced] ?? '');
    return { ...base, ...Object.fromEntries(Object.entries(added).map(([name, value]) => [name, expand(value)])) };
  };
  const kept = Object.entries(machine.env).filter(([name]) => !toolset?.unset.includes(name));
  const inHome = ['.local', 'go', '.cargo', '.gem'].map((name) => `$HOME/${name}/bin`);
  const PATH = [...(toolset?.pathFirst ?? []), '$PATH', ...inHome, ...(toolset?.pathLast ?? [])].join(':');
  const base = { ...Object.fromEntries(kept), HOME: home, TMPDIR: tmp, USER: 'sandbox' };
  // Ruby's own folder for gems is read-only.
  return over(over(base, { GEM_HOME: '$HOME/.gem', ...toolset?.env, PATH }), env);
}
