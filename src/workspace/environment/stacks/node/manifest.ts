import { z } from 'zod';
import { parseManifest, Strings, Table } from '../kit/manifest.ts';
import type { Folder, Package } from '../stack.ts';
import { type PackageManager, packageManagerOf } from './managers.ts';

export const PackageJson = z.object({
  name: z.string().catch(''),
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  workspaces: z.union([z.array(z.string()), z.object({ packages: Strings }).transform((w) => w.packages)]).catch([]),
  dependencies: Table,
  devDependencies: Table,
  optionalDependencies: Table,
  peerDependencies: Table,
});
export type PackageJson = z.infer<typeof PackageJson>;

export const parsedManifest = async (folder: Folder): Promise<PackageJson | undefined> =>
  parseManifest('json', PackageJson, await folder.read('package.json'));

export const manifestOf = async (folder: Folder): Promise<PackageJson> =>
  (await parsedManifest(folder)) ?? PackageJson.parse({});

export async function managerOf(pkg: Package): Promise<PackageManager> {
  const root = pkg.workspace ?? pkg;
  return packageManagerOf(root, (await manifestOf(root)).packageManager);
}

export const declaredIn = (json: PackageJson): string[] =>
  Object.keys({
    ...json.dependencies,
    ...json.devDependencies,
    ...json.optionalDependencies,
    ...json.peerDependencies,
  });
