import { z } from 'zod';
import { parseManifest, Table } from './kit/manifest.ts';
import { checksIn, type Folder, type Stack } from './stack.ts';

const Pubspec = z.object({ dependencies: Table, dev_dependencies: Table });

function declaredIn(text: string | undefined): string[] {
  const pubspec = parseManifest('yaml', Pubspec, text);
  return Object.keys({ ...pubspec?.dependencies, ...pubspec?.dev_dependencies });
}

const toolOf = async (folder: Folder): Promise<string> =>
  declaredIn(await folder.read('pubspec.yaml')).includes('flutter') ? 'flutter' : 'dart';

export const dart: Stack = {
  name: 'dart',
  manifests: ['pubspec.yaml'],
  lockFiles: ['pubspec.lock'],
  runnerConfigs: ['dart_test.yaml'],
  testFiles: ['*_test.dart', 'integration_test/**'],
  ignored: ['.dart_tool/'],
  products: ['build/'],
  program: 'dart',

  setup: async (pkg) => [`${await toolOf(pkg)} pub get${pkg.has('pubspec.lock') ? ' --enforce-lockfile' : ''}`],

  async checks(pkg) {
    const tool = await toolOf(pkg);
    return checksIn(pkg, { lint: `${tool} analyze`, test: `${tool} test` });
  },

  dependencies: (_fileName, text) => declaredIn(text),
};
