export type SandboxLimits = typeof DEFAULT_LIMITS;

export interface SandboxSettings {
  mode: 'bubblewrap' | 'none';
  /** `host`, `*.host` or `host:port`. Undefined: the public registries, and those this machine is set to use. */
  allowedHosts: string[] | undefined;
  /** Only PATH, toolchain homes, and certificate and registry settings are passed on. */
  hostEnv: HostEnv;
  /** Credentials for private packages, which `setup` alone is given. */
  setupEnv: Record<string, string>;
  /** Where tools from conda-forge are kept. Undefined: `toolchains` in the data folder. */
  toolchainsDir?: string;
  limits?: Partial<SandboxLimits>;
}

/** What a repository's tools add to the machine. */
export interface Toolset {
  /** The host's folders, by the paths at which commands see them. */
  mounts: Record<string, string>;
  /** Folders around the machine's own PATH. These and the variables may use `$HOME`. */
  pathFirst: string[];
  pathLast: string[];
  env: Record<string, string>;
  /** Of the machine's variables. */
  unset: string[];
}

export type HostEnv = Record<string, string | undefined>;

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

export const DEFAULT_LIMITS = {
  /** For a command that names no time-out of its own. */
  commandSeconds: 600,
  setupSeconds: 1800,
  serviceSeconds: 60,
  /** For finding and installing one tool from conda-forge. */
  installSeconds: 600,
  /** For each of stdout and stderr. */
  outputBytes: 4 * MIB,
  /** The largest file that a command can write. */
  fileBytes: 512 * MIB,
  /** The largest file that a snapshot or a file tool takes. */
  keptFileBytes: 100 * MIB,
  snapshotBytes: 500 * MIB,
  /** Files that the commit does not have. */
  snapshotFiles: 20_000,
  /** What one sandbox writes in `/workspace` and its home folder. Folders count as files. */
  diskBytes: 20 * GIB,
  diskFiles: 1_000_000,
  /** Threads count too. */
  processes: 1024,
  memoryBytes: 8192 * MIB,
  tmpBytes: 2048 * MIB,
};

export const mebibytes = (bytes: number): string => `${Number((bytes / MIB).toFixed(1))} MiB`;

/** Where things are inside the sandbox. */
export const WORKSPACE = '/workspace';
export const HOME = '/home/sandbox';
export const PROXY_PORT = 18_731;
