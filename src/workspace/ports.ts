export type ChangeStatus = 'added' | 'modified' | 'deleted';

/** A rename is a deletion and an addition, so that a rule about paths sees both names. */
export interface FileChange {
  path: string;
  status: ChangeStatus;
  /** Line counts; both are 0 for a binary file. */
  added: number;
  removed: number;
}

export interface CommandResult {
  exitCode: number;
  timedOut: boolean;
  stdout: string;
  stderr: string;
  durationMs: number;
  /** The middle of the output was dropped at the output limit. */
  truncated: boolean;
  /** Hosts that the proxy refused while the command ran. */
  refusedHosts: string[];
}

export interface RunOptions {
  timeoutSeconds?: number;
  /** Relative to `/workspace`. */
  cwd?: string;
  env?: Record<string, string>;
  /** In place of the sandbox's own limit on each of stdout and stderr. */
  outputBytes?: number;
}

/** One commit's files at `/workspace`, in a sandbox of their own. */
export interface Checkout {
  run(command: string, options?: RunOptions): Promise<CommandResult>;
  /** Throws a `Problem` for a missing file, a folder, or a path that leads out of `/workspace`. */
  readFile(path: string): Promise<Buffer>;
  writeFile(path: string, content: string | Buffer): Promise<void>;
  /** Writes a new temporary file outside `/workspace`, and returns the path at which commands see it. */
  saveAside(content: string): Promise<string>;
  /** Stores the files as git would keep them, and returns the tree's id in the `Repository`. */
  snapshot(): Promise<string>;
  /** Ends every process inside and removes the files. Safe to call twice. */
  close(): Promise<void>;
}

export interface SetupStep {
  run: string;
  cwd: string;
}

export interface Service {
  name: string;
  run: string;
  ready: string;
}

/** A toolchain, program or system library. */
export interface Tool {
  /** conda-forge's name for it. */
  name: string;
  /** `*`, `22` for any 22.x, or bounds such as `>=3.12,<4`. `|` separates alternatives, the preferred one first. */
  version: string;
  /** The file that asks for it, for messages. */
  source: string;
  /** Only some checks need it, so work goes on without it. */
  isOptional?: boolean;
}

export interface ProvidedTools {
  used: { name: string; version: string; from: 'machine' | 'conda-forge' }[];
  /** Optional tools that could not be had, each with the cause. */
  missing: { tool: Tool; reason: string }[];
}

/** What a commit needs before its commands can run. */
export interface Preparation {
  /** Each name once. */
  tools: Tool[];
  setup: SetupStep[];
  /** Globs of the manifests and lock files that decide what `setup` installs. */
  setupInputs: string[];
  /** Gitignore lines for build products that stay out of snapshots even where the repository forgot them. */
  ignored: string[];
  /** For setup, services and every command. A value may use `$PATH` and `$HOME`. */
  env: Record<string, string>;
  services: Service[];
}

export interface CheckoutRequest {
  /** The commit that becomes `HEAD`. Only what it reaches is in the checkout's git objects. */
  commit: string;
  /** Files to put in place of `commit`'s, uncommitted: a snapshot that an interrupted fork goes on from. */
  files?: string;
  /** The base commit. While `setupAt` has its setup inputs, the base's setup result is shared. */
  base: string;
  /** The commit that `setup` sees when its inputs differ from the base's. Never one with held-out tests. */
  setupAt: string;
  preparation: Preparation;
  /** Its files are a stranger's, whose install scripts must not see the operator's secrets. */
  isUntrusted?: boolean;
  /** No snapshot will be taken, so its files need not be listed first. */
  isThrowaway?: boolean;
  /** Told when a slow step starts: installing tools, or a command of `setup`. */
  onStep?(step: string): void;
  /** Aborting closes the checkout, and whatever is running in it rejects. */
  signal?: AbortSignal;
}

export interface Log {
  info(details: object, message: string): void;
}

export interface Workspace {
  /** False only under `SPRINTWRIGHT_SANDBOX=none`. */
  readonly sandboxed: boolean;
  /** Finds or installs each tool, as `checkout` does. Throws a `ToolFailure` when one that is not optional cannot be had. */
  provide(tools: Tool[], options?: Pick<CheckoutRequest, 'onStep' | 'signal'>): Promise<ProvidedTools>;
  /** Throws a `SetupFailure` when a setup step fails or a service never gets ready. */
  checkout(request: CheckoutRequest): Promise<Checkout>;
}
