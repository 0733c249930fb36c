import { existsSync, realpathSync } from 'node:fs';
import { mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { machine as architecture } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { namesIn } from '../../checkout/folders.ts';
import type { Machine } from '../../sandbox/machine.ts';
import { findProgram, isWithin } from '../../sandbox/toolchains.ts';
import { knownTool } from './known.ts';
import { asJavaKeyStore, asPem } from './trust.ts';

/** In a prefix: the programs of the tool itself, without those of its dependencies. */
export const OWN_PROGRAMS = 'own-bin';
/** In a library's prefix: the shared libraries that the machine has none of, for programs that load one by name. */
export const LOADABLE = 'own-lib';

const Package = z.object({ name: z.string(), version: z.string(), files: z.array(z.string()).default([]) });
type Package = z.infer<typeof Package>;

export const Installed = z.object({ version: z.string(), isLibrary: z.boolean() });
export type Installed = z.infer<typeof Installed>;

export interface Draft {
  name: string;
  /** Where the files are now, and where commands will see them. */
  prefix: string;
  place: string;
  machine: Machine;
  trusted: string[];
}

const [GNU, CONDA] = [`${architecture()}-linux-gnu`, `${architecture()}-conda-linux-gnu`];
const COMPILERS = ['cc', 'gcc', 'c++', 'g++'];
const BINUTILS = ['ar', 'as', 'ld', 'nm', 'ranlib', 'strip', 'objcopy', 'objdump', 'gcc-ar', 'gcc-nm', 'gcc-ranlib'];
const SYSTEM_LIBRARIES = [`/usr/lib/${GNU}`, `/lib/${GNU}`, '/usr/lib64', '/usr/lib', '/usr/local/lib'];
const JAVA_TRUST = ['lib/jvm/lib', 'lib/jvm/jre/lib', 'jre/lib', 'lib'].map((dir) => `${dir}/security/cacerts`);
/** Rust's manuals take most of a gigabyte. Ruby's settings would send gems to the prefix, which is read-only. */
const UNWANTED = ['share/doc', 'etc/gemrc'];
const RUBY_SETTINGS = /^lib\/ruby\/[\w./-]+\/rbconfig\.rb$/;

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Does for a new prefix what activation and conda's compilers would, with none of its own scripts. */
export async function finish(draft: Draft): Promise<Installed> {
  const { name, prefix, trusted } = draft;
  const { parts = [], isToolchain } = knownTool(name);
  const packages = await packagesIn(prefix);
  const isOwn = (other: string): boolean =>
    parts.includes(other) || `${other}-`.replace('_', '-').startsWith(`${name}-`);
  const files = packages.filter((each) => each.name === name || isOwn(each.name)).flatMap((each) => each.files);
  const isLibrary = !isToolchain && files.some((file) => /^(include\/|lib\/[^/]+\.so)/.test(file));

  for (const dir of [OWN_PROGRAMS, LOADABLE]) await mkdir(join(prefix, dir));
  for (const file of new Set(files.filter((each) => dirname(each) === 'bin'))) {
    await symlink(`../${file}`, join(prefix, OWN_PROGRAMS, basename(file)));
  }
  await nameCompilers(draft);
  if (isLibrary) await offerLibraries(draft);
  for (const path of ['ssl/cacert.pem', ...JAVA_TRUST].filter((each) => existsSync(join(prefix, each)))) {
    await put(prefix, path, path.endsWith('.pem') ? asPem(trusted) : asJavaKeyStore(trusted));
  }
  // A gem's programs would otherwise look for `ruby` in their own folder.
  for (const path of files.filter((each) => RUBY_SETTINGS.test(each) && isInside(prefix, each))) {
    const text = await readFile(join(prefix, path), 'utf8');
    await put(prefix, path, text.replace('CONFIG["LIBRUBY_RELATIVE"] = "yes"', 'CONFIG["LIBRUBY_RELATIVE"] = "no"'));
  }
  for (const path of UNWANTED.filter((each) => holds(prefix, each))) {
    await rm(join(prefix, path), { recursive: true, force: true });
  }
  return { version: packages.find((each) => each.name === name)?.version ?? 'unknown', isLibrary };
}

async function packagesIn(prefix: string): Promise<Package[]> {
  const paths = (await list(prefix, 'conda-meta')).map((name) => `conda-meta/${name}`);
  const read = async (path: string): Promise<Package> =>
    Package.parse(JSON.parse(await readFile(join(prefix, path), 'utf8')));
  return Promise.all(paths.filter((path) => path.endsWith('.json') && isInside(prefix, path)).map(read));
}

/** This runs on the host, so a package's link must lead neither our reads nor our writes out of its prefix. */
function isInside(prefix: string, path: string): boolean {
  return existsSync(join(prefix, path)) && isWithin(realpathSync(join(prefix, path)), realpathSync(prefix));
}

const holds = (prefix: string, path: string): boolean => isInside(prefix, dirname(path));

const list = async (prefix: string, dir: string): Promise<string[]> =>
  isInside(prefix, dir) ? namesIn(join(prefix, dir)) : [];

async function put(prefix: string, path: string, content: string | Buffer): Promise<void> {
  if (!holds(prefix, path)) return;
  await rm(join(prefix, path), { force: true });
  await writeFile(join(prefix, path), content, { mode: 0o755 });
}

/** Ruby and Go call the compiler by conda's long name, and Rust by the short one. Each name leads to the one there is. */
async function nameCompilers({ prefix, machine }: Draft): Promise<void> {
  const has = (name: string): boolean => existsSync(join(prefix, 'bin', name));
  for (const short of [...COMPILERS, ...BINUTILS]) {
    const long = `${CONDA}-${short}`;
    if (has(long) && has(short)) continue;
    const [name, target] = has(long) ? [short, `"\${0%/*}/${long}"`] : [long, short];
    await put(prefix, `bin/${name}`, `#!${machine.program('bash')}\nexec ${target} "$@"\n`);
  }
}

/** What is compiled gets the library's place as its rpath, so the machine's own programs load what they always did. */
async function offerLibraries({ prefix, place, machine }: Draft): Promise<void> {
  const lib = `${place}/lib`;
  const linking = [`-L${lib}`, '-Xlinker', '-rpath', '-Xlinker', lib, '-Wl,--disable-new-dtags'].map(quoted).join(' ');
  const names = [...COMPILERS, 'clang', 'clang++', `${GNU}-gcc`, `${GNU}-g++`];
  for (const name of names.filter((each) => findProgram(each, machine.env.PATH.split(':')))) {
    const script = `#!${machine.program('bash')}
own=${quoted(`${place}/${OWN_PROGRAMS}:`)}
PATH=\${PATH//"$own"/}
case " $* " in '  ' | ' -v ') exec ${name} "$@" ;; *' -'[cESM]' '* | *' -fsyntax-only '* | *-header' '*) ;; *) set -- "$@" ${linking} ;; esac
exec ${name} "$@" -isystem ${quoted(`${place}/include`)}
`;
    await put(prefix, `${OWN_PROGRAMS}/${name}`, script);
  }
  const isNew = (name: string): boolean => !SYSTEM_LIBRARIES.some((dir) => existsSync(join(dir, name)));
  for (const name of (await list(prefix, 'lib')).filter((each) => /\.so(\.|$)/.test(each) && isNew(each))) {
    await symlink(`../lib/${name}`, join(prefix, LOADABLE, name));
  }
}
