import { posix } from 'node:path';
import type { Tool } from '../../../ports.ts';
import { gradleTest } from '../../runners/gradle-test.ts';
import { quoted } from '../kit/shell.ts';
import { captured, type Folder, fromRoot, type Package, type Stack } from '../stack.ts';
import { distributionOf, GRADLE_WRAPPER, javaMajor, jdk, seedGradleWrapper } from './wrappers.ts';

const SETTINGS = ['settings.gradle', 'settings.gradle.kts'];
const REPORT = '**/build/test-results/*/TEST-*.xml';
const SOURCE = /\.(java|kt|groovy|scala)$/;
const TEST_CLASS =
  /^(?:(.*)\/)?src\/(test|\w+Test)\/(?:.*\/)?(Test\w*|\w*(?:Tests?|TestCase|Spec|IT))\.(?:java|kt|groovy|scala)$/;
const TOOLCHAIN = /(?:JavaLanguageVersion\.of|jvmToolchain)\( ?["']?(\d+)/g;
const LANGUAGE_LEVEL = /(?:sourceCompatibility|options\.release)[ =(]{1,4}(?:JavaVersion\.VERSION_|["'])?(\d[\d._]*)/g;

const FORMATTERS: [RegExp, string][] = [
  [/\bspotless\b/, 'spotlessApply'],
  [/\borg\.jlleitschuh\.gradle\.ktlint\b/, 'ktlintFormat'],
  [/\bcom\.ncorti\.ktfmt\b/, 'ktfmtFormat'],
];

/** Gradle prints nothing of tests that pass or are skipped, and does not run them twice. Gates set `CI`. */
const NAME_TESTS = `if (System.getenv("CI")) allprojects { tasks.withType(Test).configureEach {
  testLogging { events "passed", "skipped", "failed"; exceptionFormat = "full" }
  outputs.upToDateWhen { false }
  outputs.cacheIf { false }
} }`;

/** The script cannot start without its jar, which a `*.jar` in .gitignore often keeps out. */
const hasWrapper = (root: Folder): boolean => root.has('gradlew') && root.has('gradle/wrapper/gradle-wrapper.jar');
const gradleOf = (root: Folder): string =>
  `${hasWrapper(root) ? 'bash ./gradlew' : 'gradle'} --no-daemon --console=plain`;

/** The build's scripts, with those of its own plugins, without comment lines. */
async function scriptsOf(root: Folder): Promise<string> {
  const scripts = root.paths.filter(
    (path) => /\.gradle(\.kts)?$/.test(path) && !/(^|\/)(test|samples?|examples?)\//.test(path),
  );
  return (await Promise.all(scripts.slice(0, 100).map(root.read))).join('\n').replace(/^[ \t]*\/\/.*/gm, '');
}

/** That version, else a later one of its major release, else an earlier one. */
function nearestTo(version: string): string {
  const major = Number.parseInt(version, 10);
  return `${version}|>=${version},<${major + 1}|${major}`;
}

/** The JDKs on which a release of Gradle runs: the first, and the first that is too new. */
function jdksFor(version: string): [number, number] {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major >= 9) return [17, 22];
  if (major < 5) return [8, 9];
  if (major === 8 && minor >= 5) return [8, 22];
  return [8, major === 8 || (major === 7 && minor >= 3) ? 18 : 12];
}

async function jdkFor(root: Package, gradleVersion: string, source: string): Promise<Tool> {
  const scripts = await scriptsOf(root);
  const highest = (pattern: RegExp) => Math.max(0, ...captured(scripts, pattern).map(javaMajor));
  const [first, below] = jdksFor(gradleVersion);
  const toolchain = highest(TOOLCHAIN);
  if (toolchain >= first) return { name: 'openjdk', version: String(toolchain), source };
  const least = Math.max(first, highest(LANGUAGE_LEVEL));
  return jdk(least, source, Math.max(below, least + 1));
}

export const gradle: Stack = {
  name: 'gradle',
  manifests: ['build.gradle', 'build.gradle.kts', ...SETTINGS],
  otherManifests: ['libs.versions.toml'],
  lockFiles: ['gradle.lockfile'],
  installConfigs: ['gradle-wrapper.properties'],
  runnerConfigs: ['gradle.properties', 'gradlew', 'gradle-wrapper.{jar,properties}'],
  testFiles: ['src/*Test/**', 'src/testFixtures/**'],
  ignored: ['.gradle/', '.kotlin/'],
  products: ['build/'],
  program: 'java',
  runners: [gradleTest],

  // Both would build and test the same sources.
  isPackage: async (folder) => !folder.has('pom.xml'),

  // With no code of its own, it packs another stack's for Android or for a release.
  onlyServes: async (pkg) => !pkg.paths.some((path) => SOURCE.test(path) && /(^|\/)src\//.test(path)),

  hasMember: async (root) => SETTINGS.some(root.has),

  async tools({ root }) {
    const wrapped = await distributionOf(root, GRADLE_WRAPPER);
    const source = posix.join(root.dir, wrapped ? GRADLE_WRAPPER : (this.manifests.find(root.has) ?? ''));
    const version = wrapped ? nearestTo(wrapped.version) : '>=8,<9|>=9';
    // A wrapper needs it only when its own download fails.
    const tool = { name: 'gradle', version, source, isOptional: hasWrapper(root) };
    return [await jdkFor(root, wrapped?.version ?? '9', source), tool];
  },

  async setup(pkg) {
    const wrapped = hasWrapper(pkg) && (await distributionOf(pkg, GRADLE_WRAPPER));
    return [
      ...(wrapped ? [`bash ./gradlew --version || { ${seedGradleWrapper(wrapped)}; }`] : []),
      `mkdir -p "$HOME/.gradle/init.d" && echo ${quoted(NAME_TESTS)} > "$HOME/.gradle/init.d/name-tests.gradle"`,
      // Gradle tells by content what is out of date. Code that does not compile is for the checks to show.
      `${gradleOf(pkg)} --continue testClasses || ${gradleOf(pkg)} help`,
    ];
  },

  async checks({ root }) {
    return [
      { kind: 'build', run: `${gradleOf(root)} assemble`, cwd: root.dir },
      { kind: 'test', run: `${gradleOf(root)} test --continue`, cwd: root.dir, report: REPORT },
    ];
  },

  async format(pkg) {
    const scripts = await scriptsOf(pkg.root);
    const tasks = FORMATTERS.filter(([plugin]) => plugin.test(scripts)).map(([, task]) => task);
    return tasks.length ? fromRoot(pkg, (root) => `${gradleOf(root)} ${tasks.join(' ')}`) : [];
  },

  naming: async (_pkg, run) => (/(^|[\s/])gradlew?\s/.test(run) ? { run, report: REPORT } : undefined),

  async testCommand(pkg, files) {
    const { root } = pkg;
    // Android's `test` task takes no filter.
    if (pkg.paths.some((path) => path.endsWith('src/main/AndroidManifest.xml'))) return undefined;
    const filters = new Map<string, string[]>();
    for (const file of files) {
      const [, folder = '', sourceSet, name] = file.match(TEST_CLASS) ?? [];
      if (!name) continue;
      const project = posix.join(posix.relative(root.dir, pkg.dir), folder);
      const task = sourceSet === 'commonTest' ? 'jvmTest' : sourceSet;
      // A project's name need not be its folder's.
      const call = project === '.' ? `:${task}` : `--project-dir ${quoted(project)} ${task}`;
      filters.set(call, [...(filters.get(call) ?? []), `--tests ${name}`]);
    }
    const runs = [...filters].map(([call, tests]) => `${gradleOf(root)} ${call} ${tests.join(' ')}`);
    return runs.length ? { run: runs.join(' && '), cwd: root.dir } : undefined;
  },

  dependencies: (_fileName, text) => captured(text, /["']([\w-]+(?:\.[\w-]+)*:[\w.-]+)(?::[^"'\s]+)?["']/g),
};
