import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import { DAY_MS, digest, makeOwnedFolder, removeFolder, sweepCheckouts } from '../../checkout/folders.ts';
import { SharedFolders } from '../../checkout/shared-folders.ts';
import type { CheckoutRequest, Tool } from '../../ports.ts';
import { shareFolder } from '../../sandbox/bubblewrap.ts';
import type { Machine } from '../../sandbox/machine.ts';
import { finish, Installed } from './finish.ts';
import { knownTool } from './known.ts';
import { CHECK_MACHINE, createPrefix, type Install, versionsOf } from './micromamba.ts';
import { trustedBy } from './trust.ts';
import { choose, compare, fits, loosenings, numbersOf, type Range } from './versions.ts';

const SHOWN_LENGTH = 80;

/** Asking again soon would give the same answer, or the same long wait. */
export class LastingProblem extends Problem {}

/** A tool is not on the machine, and cannot be installed. */
export class ToolFailure extends Problem {
  override readonly name: string = 'ToolFailure';

  /** `reason` has the cause and the cure. `onMachine` is what the machine has, where that was asked. */
  constructor(tool: Tool, reason: string, onMachine?: string) {
    const wanted = inCode(`${tool.name.slice(0, SHOWN_LENGTH)} ${tool.version.slice(0, SHOWN_LENGTH)}`);
    super(`${wanted} is needed (${tool.source})${onMachine ? `, and this machine has ${onMachine}` : ''}. ${reason}`);
  }
}

export type Watching = Pick<CheckoutRequest, 'onStep' | 'signal'>;

export interface Brought extends Installed {
  name: string;
  /** On the host, and as commands see it. */
  prefix: string;
  place: string;
}

/** Raise it when `finish` makes something else. */
const FORMAT = 3;
const INSIDE = '/run/sprintwright/tools';
/** Its users may belong to other data folders, so their claims are not seen. No checkout lives for a day. */
const RETENTION = { kept: 24, maxIdleMs: 30 * DAY_MS, minIdleMs: DAY_MS };
const VERSIONS_SHOWN = 8;

/** The tools from conda-forge. Each has a prefix of its own, so repositories share it and no two constrain each other. */
export class Installs {
  private readonly machine: Machine;
  private readonly dir: string;
  private readonly folders: SharedFolders;
  private readonly trusted: string[];
  private readonly kind: string;

  constructor(machine: Machine, dir: string) {
    this.machine = machine;
    this.dir = dir;
    this.folders = new SharedFolders(dir, 'installed', RETENTION);
    this.trusted = trustedBy(machine.settings.hostEnv);
    this.kind = digest([FORMAT, process.arch, machine.view ? INSIDE : dir, this.trusted]);
  }

  /** Undefined when conda-forge lacks the exact version, and `onMachine` is as near to it as any there. */
  async obtain(
    name: string,
    range: Range,
    onMachine: string | undefined,
    watching: Watching,
  ): Promise<Brought | undefined> {
    const answer = join(this.dir, 'answers', digest([this.kind, name, range]));
    const known = await readFile(answer, 'utf8').catch(() => '');
    if (known && (await this.folders.find(known))) return this.open(name, known);

    const scratch = await this.makeScratch();
    const { installSeconds } = this.machine.limits;
    // One limit for all of it, with the wait for another worker that installs the same.
    const limit = AbortSignal.timeout(installSeconds * 1000);
    const signal = watching.signal ? AbortSignal.any([watching.signal, limit]) : limit;
    try {
      const install = { machine: this.machine, scratch, trusted: this.trusted, signal };
      watching.onStep?.(`Looking for ${name} on conda-forge`);
      const offered = await versionsOf(install, name);
      const { lineLength, established } = knownTool(name);
      for (const loosened of loosenings(range, lineLength)) {
        if (onMachine && fits(loosened, onMachine)) return undefined;
        const versions = choose(loosened, offered, { lineLength, established });
        if (versions.length === 0) continue;
        const key = `${name}-${digest([this.kind, versions]).slice(0, 12)}`;
        watching.onStep?.(`Installing ${name} ${versions[0]}`);
        const claim = { key, user: scratch, signal };
        await this.folders.obtain(claim, (draft) => this.install(install, name, versions, key, draft));
        await writeFile(answer, key);
        return await this.open(name, key);
      }
      throw new LastingProblem(notOffered(offered, lineLength));
    } catch (error) {
      if (!limit.aborted || error !== limit.reason) throw error;
      throw new LastingProblem(
        `Installing it from conda-forge was stopped at the limit of ${installSeconds} seconds. ${CHECK_MACHINE}, or put the tool on its PATH.`,
      );
    } finally {
      await removeFolder(scratch);
    }
  }

  private async makeScratch(): Promise<string> {
    try {
      await mkdir(join(this.dir, 'answers'), { recursive: true, mode: 0o700 });
      // A killed process's micromamba may still be writing. What it leaves goes next time.
      await sweepCheckouts(this.dir).catch(() => {});
      return await realpath(await makeOwnedFolder(this.dir));
    } catch (error) {
      throw new Problem(
        `It cannot be installed (${messageOf(error)}). Set SPRINTWRIGHT_TOOLCHAINS_DIR to another folder.`,
      );
    }
  }

  private async install(install: Install, name: string, versions: string[], key: string, draft: string): Promise<void> {
    const [prefix, place] = [join(draft, 'prefix'), this.placeOf(key)];
    // Only conda-forge's own version numbers reach the command line. The solver takes the newest that can be installed.
    await createPrefix(install, prefix, place, [`${name}[version='${versions.map((each) => `==${each}`).join('|')}']`]);
    await writeFile(join(draft, 'tool.json'), JSON.stringify(await finish({ ...install, name, prefix, place })));
    await shareFolder(draft);
  }

  private prefixOf(key: string): string {
    return join(this.dir, 'installed', key, 'prefix');
  }

  /** A prefix works only at the path that it was made for. In a sandbox that says nothing of the host's folders. */
  private placeOf(key: string): string {
    return this.machine.view ? `${INSIDE}/${key}` : this.prefixOf(key);
  }

  private async open(name: string, key: string): Promise<Brought> {
    const prefix = this.prefixOf(key);
    const installed = Installed.parse(JSON.parse(await readFile(join(prefix, '../tool.json'), 'utf8')));
    return { ...installed, name, prefix, place: this.placeOf(key) };
  }
}

function notOffered(offered: string[], lineLength: number): string {
  const cure = 'under `tools` in the configuration, or put the tool on the PATH of Sprintwright.';
  if (offered.length === 0)
    return `conda-forge has no package of that name for this machine. Give its name there ${cure}`;
  const newestFirst = offered.map(numbersOf).sort((a, b) => compare(b, a));
  const lines = [...new Set(newestFirst.map((numbers) => numbers.slice(0, lineLength).join('.')))];
  return `conda-forge has no such version. Its latest are ${lines.slice(0, VERSIONS_SHOWN).join(', ')}. Name one ${cure}`;
}
