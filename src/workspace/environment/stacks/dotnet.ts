import { posix } from 'node:path';
import { vstest } from '../runners/vstest.ts';
import { elements, withoutComments } from './kit/manifest.ts';
import { quoted, withFlags } from './kit/shell.ts';
import { captured, checksIn, type Folder, fromRoot, type Package, type Stack } from './stack.ts';

const SOLUTION = /^[^/]+\.slnx?$/;
const PROJECT = /^[^/]+\.(cs|fs|vb)proj$/;
const FOR_TESTS = /Microsoft\.NET\.Test\.Sdk|<IsTestProject> ?true|"(xunit|nunit|mstest|tunit)\b/i;
const NAME_TESTS = "--logger 'console;verbosity=normal'";

/** The solution, or else the project. Of several, the shortest name is usually the whole. */
function entryOf({ paths }: Folder): string {
  const solutions = paths.filter((path) => SOLUTION.test(path));
  const entries = solutions.length ? solutions : paths.filter((path) => PROJECT.test(path));
  return entries.sort((a, b) => a.length - b.length)[0] ?? '';
}

async function projectsOf(root: Package): Promise<string[]> {
  const files = [root, ...root.members].flatMap((pkg) =>
    pkg.paths.filter((path) => PROJECT.test(path) || path === 'Directory.Build.props').map(pkg.read),
  );
  return (await Promise.all(files)).map((text) => withoutComments(text ?? ''));
}

/** Microsoft.Testing.Platform refuses VSTest's options. */
const usesVstest = async (root: Folder): Promise<boolean> =>
  !(await root.read('global.json'))?.includes('Microsoft.Testing.Platform');

export const dotnet: Stack = {
  name: 'dotnet',
  manifests: ['*.sln', '*.slnx', '*.csproj', '*.fsproj', '*.vbproj'],
  otherManifests: ['Directory.{Build,Packages}.props'],
  lockFiles: ['packages.lock.json'],
  installConfigs: ['global.json', '{nuget,NuGet}.{config,Config}', 'dotnet-tools.json'],
  runnerConfigs: ['*.runsettings', 'xunit.runner.json', 'Directory.Build.targets'],
  testFiles: [
    '*.*Tests/**',
    '*.{Test,UnitTest,Specs}/**',
    '*.Tests.*/**',
    '{Unit,Integration}Tests/**',
    '*Tests.{cs,fs,vb}',
  ],
  ignored: [],
  products: ['bin/', 'obj/', 'TestResults/'],
  env: {
    DOTNET_CLI_TELEMETRY_OPTOUT: '1',
    DOTNET_NOLOGO: '1',
    // Only the SDK's own runtime is installed, and a project may target older ones too.
    DOTNET_ROLL_FORWARD: 'Major',
    // Otherwise the runtime maps a file far larger than the sandbox allows, and is killed.
    DOTNET_EnableWriteXorExecute: '0',
  },
  program: 'dotnet',
  runners: [vstest],

  // Visual Studio has solutions for C++ too.
  isPackage: async (folder) =>
    PROJECT.test(entryOf(folder)) || /\.(cs|fs|vb)proj"/.test((await folder.read(entryOf(folder))) ?? ''),

  async hasMember(root, path) {
    const solution = SOLUTION.test(entryOf(root)) ? await root.read(entryOf(root)) : undefined;
    return solution?.replaceAll('\\', '/').includes(`"${path}/`) ?? false;
  },

  async tools({ root }) {
    const tags = ['TargetFramework', 'TargetFrameworks'];
    const frameworks = (await projectsOf(root)).flatMap((xml) => tags.flatMap((tag) => elements(xml, tag)));
    const newest = Math.max(0, ...(frameworks.join().match(/(?<=\bnet)\d+(?=\.\d)/g) ?? []).map(Number));
    const version = newest ? `>=${newest},<${newest + 1}|>=${newest}` : '*';
    return [{ name: 'dotnet-sdk', version, source: posix.join(root.dir, entryOf(root)) }];
  },

  setup: async (pkg) => [`dotnet restore ${quoted(entryOf(pkg))}`],

  async checks({ root }) {
    const entry = quoted(entryOf(root));
    // `dotnet test` passes in silence where no project has tests.
    const hasTests =
      (await projectsOf(root)).some((xml) => FOR_TESTS.test(xml)) ||
      [root, ...root.members].some((member) => /Tests?\.\w+proj$/.test(entryOf(member)));
    const test = (await usesVstest(root)) ? `dotnet test ${entry} ${NAME_TESTS}` : 'dotnet test';
    return checksIn(root, { build: `dotnet build ${entry}`, test: hasTests ? test : undefined });
  },

  async format(pkg) {
    const hasStyle = /^(csharp|dotnet)_/m.test((await pkg.root.read('.editorconfig')) ?? '');
    return hasStyle ? fromRoot(pkg, (root) => `dotnet format whitespace ${quoted(entryOf(root))} --no-restore`) : [];
  },

  async naming(pkg, run) {
    const named = (await usesVstest(pkg)) && withFlags(run, /^dotnet test\b/, NAME_TESTS);
    return named ? { run: named } : undefined;
  },

  async testCommand(pkg, files) {
    const project = pkg.paths.find((path) => PROJECT.test(path));
    const texts = await Promise.all(files.filter((file) => /\.(cs|vb)$/.test(file)).map(pkg.read));
    const classes = new Set(texts.join('\n').match(/(?<=\bclass )[a-z_]\w*/gi));
    if (!project || classes.size === 0 || !(await usesVstest(pkg.root))) return undefined;
    const filter = [...classes].map((name) => `FullyQualifiedName~${name}`).join('|');
    return { run: `dotnet test ${quoted(project)} --filter ${quoted(filter)} ${NAME_TESTS}`, cwd: pkg.dir };
  },

  dependencies: (_fileName, text) =>
    captured(withoutComments(text), /<Package(?:Reference|Version)\s[^<>]*?\bInclude="([^"]+)"/g),
};
