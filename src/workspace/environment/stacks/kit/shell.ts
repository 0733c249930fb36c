export const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const isInstalled = (program: string): string => `command -v ${program} >/dev/null`;

/** For a setup step that is too long to read. The progress shows its title, and a configuration keeps it as a comment. */
export const titled = (title: string, command: string): string => `# ${title}\n${command}`;
export const titleOf = (command: string): string => /(?:^|\s)# (.+)\n/.exec(command)?.[1] ?? command;
