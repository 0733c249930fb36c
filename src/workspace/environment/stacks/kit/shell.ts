/** Git ignores it in any folder, and it is made before a check runs. */
export const REPORTS = '.sprintwright-reports';

/** `run` with `flags` added, when its last command matches `runner` and takes more arguments. */
export function withFlags(run: string, runner: RegExp, flags: string): string | undefined {
  const last =
    run
      .trim()
      .replaceAll('\\\n', ' ')
      .split(/&&|[;\n]/)
      .at(-1) ?? '';
  const command = last.trim().replace(/^(\w+=\S* +)+/, '');
  return runner.test(command) && !/[|<>#)]| --( |$)/.test(command) ? `${run.trim()} ${flags}` : undefined;
}

/** A report's path is relative to where the command starts. */
export const changesFolder = (run: string): boolean => /(^|[\s;&(])(cd|pushd) /.test(run);

export const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const isInstalled = (program: string): string => `command -v ${program} >/dev/null`;

/** For a setup step that is too long to read. The progress shows its title, and a configuration keeps it as a comment. */
export const titled = (title: string, command: string): string => `# ${title}\n${command}`;
export const titleOf = (command: string): string => /(?:^|\s)# (.+)\n/.exec(command)?.[1] ?? command;
