/** Paths are as commands see them. */
export interface Config {
  /** Tells this sandbox's processes from others', where no namespace does. */
  id: string;
  root: string;
  home: string;
  scratch: string;
  path: string;
  homeFiles: Record<string, string>;
  memoryBytes: number;
  /** Undefined when there is no sandbox. */
  proxy: ProxyConfig | undefined;
}

export interface ProxyConfig {
  socket: string;
  port: number;
  /** Each `host:port` of the host's loopback that has the same port inside. */
  forwards: string[];
}

/** Comes with the first request. */
export let config: Config;

export function configure(given: Config): void {
  config = given;
}

/** For what may vanish at any moment: a process, or a file that a command is using. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
