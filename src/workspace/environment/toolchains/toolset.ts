import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Toolset } from '../../sandbox/settings.ts';
import { LOADABLE, OWN_PROGRAMS } from './finish.ts';
import type { Brought } from './installs.ts';
import { knownTool } from './known.ts';

/** `pins` are the variables of the tools that the machine has. */
export function toolsetOf(brought: Brought[], pins: Record<string, string>): Toolset {
  const libraries = brought.filter(({ isLibrary }) => isLibrary);
  const others = brought.filter(({ isLibrary }) => !isLibrary);
  const inLibraries = (...dirs: string[]): string =>
    libraries.flatMap(({ place }) => dirs.map((dir) => join(place, dir))).join(':');
  const forLibraries = libraries.length > 0 && {
    PKG_CONFIG_PATH: inLibraries('lib/pkgconfig', 'share/pkgconfig'),
    CMAKE_PREFIX_PATH: inLibraries(''),
    LD_LIBRARY_PATH: inLibraries(LOADABLE),
  };
  const activated = brought.map(({ name, prefix, place }) =>
    knownTool(name).env?.(place, (path) => existsSync(join(prefix, path))),
  );
  return {
    mounts: Object.fromEntries(brought.map(({ place, prefix }) => [place, prefix])),
    // A library's compiler scripts call the next compiler on PATH, which may be a brought one.
    pathFirst: [...libraries, ...others].flatMap(({ name, place }) => [
      join(place, OWN_PROGRAMS),
      ...(knownTool(name).path?.(place) ?? []),
    ]),
    // What a tool depends on serves only where nothing else does: Maven's JDK on a machine with none.
    pathLast: brought.map(({ place }) => join(place, 'bin')),
    env: Object.assign({}, pins, forLibraries, ...activated),
    unset: brought.flatMap(({ name }) => knownTool(name).unset ?? []),
  };
}
