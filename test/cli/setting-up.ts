import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { cleanEnv, type Env, PROGRAM } from '../support/program.ts';

/** Starts `sprintwright setup`, and gives the address that it asks a person to open. */
export async function startSetup(args: string[], cwd: string, env: Env = {}) {
  const options = { cwd, env: { ...cleanEnv(), ...env }, extendEnv: false, reject: false };
  const child = execa(process.execPath, [PROGRAM, 'setup', ...args], options);
  onTestFinished(() => void child.kill());
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', (chunk) => resolve(/http\S+/.exec(String(chunk))?.[0]));
    child.then(({ stderr }) => reject(new Error(stderr)));
  });
  return { url, ended: async () => await child };
}

/** Submits our form and GitHub's, and gives the address to which GitHub sends the browser back. */
export async function confirmOnGitHub(url: string) {
  const page = await (await fetch(url)).text();
  const [action, manifest] = [/action="(.*?)"/, /value="(.*?)"/].map((each) => each.exec(page)[1]);
  const body = new URLSearchParams({ manifest: manifest.replaceAll('&quot;', '"') });
  return /href="(.*?)"/.exec(await (await fetch(action, { method: 'POST', body })).text())[1];
}
