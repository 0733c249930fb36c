import { posix } from 'node:path';
import type { Tool } from '../../../ports.ts';
import { surefire } from '../../runners/surefire.ts';
import { elements, without } from '../kit/manifest.ts';
import { quoted } from '../kit/shell.ts';
import { type Folder, fromRoot, type Package, type Stack } from '../stack.ts';
import { distributionOf, javaMajor, jdk, MAVEN_WRAPPER, seedMavenWrapper } from './wrappers.ts';

const TEST_CLASS = /(?<=^|\/)(Test\w*|\w*Tests?|\w*TestCase)(?=\.(java|kt|groovy|scala)$)/;
const INTEGRATION_CLASS = /(?<=^|\/)\w+IT(Case)?(?=\.(java|kt|groovy|scala)$)/;
const NAME_TESTS = '-Dsurefire.reportFormat=plain -Dsurefire.useFile=false';
const REPORT = '**/target/*-reports/TEST-*.xml';

const FORMATTERS: Record<string, string> = {
  'spotless-maven-plugin': 'spotless:apply',
  'fmt-maven-plugin': 'fmt:format',
  'formatter-maven-plugin': 'formatter:format',
  'spring-javaformat-maven-plugin': 'spring-javaformat:apply',
};

// The wrapper may have been committed without its executable bit.
const mvnOf = (root: Folder): string =>
  `${root.has('mvnw') ? 'bash ./mvnw' : 'mvn'} --batch-mode --no-transfer-progress`;

/** A profile may be for another JDK, or only for a release. */
const pomOf = async (folder: Folder): Promise<string> =>
  without((await folder.read('pom.xml')) ?? '', '<profiles>', '</profiles>');

async function jdkFor(root: Package): Promise<Tool> {
  const pom = await pomOf(root);
  const tags = [
    'java.version',
    ...['release', 'source', 'testRelease'].flatMap((tag) => [tag, `maven.compiler.${tag}`]),
  ];
  const enforced = elements(pom, 'requireJavaVersion').flatMap((rule) => elements(rule, 'version'))[0] ?? '';
  const [from = '', to = ''] = enforced.replace(/[[(\s]/g, '').split(',');
  const levels = [from, ...tags.flatMap((tag) => elements(pom, tag))].map(javaMajor).filter(Boolean);
  const least = Math.max(8, ...levels);
  // JDK 20 dropped the language levels before 8.
  const below = javaMajor(to) + Number(to.endsWith(']')) || (levels.some((level) => level < 8) ? 18 : 0);
  return jdk(least, posix.join(root.dir, 'pom.xml'), below > least ? below : undefined);
}

export const maven: Stack = {
  name: 'maven',
  manifests: ['pom.xml'],
  lockFiles: [],
  installConfigs: ['.mvn/*.{config,xml}', MAVEN_WRAPPER, 'mvnw'],
  runnerConfigs: ['.mvn/*.{config,xml}', MAVEN_WRAPPER, 'mvnw', 'junit-platform.properties', 'testng.xml'],
  testFiles: ['src/it/**'],
  ignored: [],
  products: ['target/', '.mvn/wrapper/maven-wrapper.jar'],
  program: 'java',
  runners: [surefire],

  hasMember: async (root, path) =>
    elements((await root.read('pom.xml')) ?? '', 'module').some((module) => posix.join(module, '.') === path),

  async tools({ root }) {
    const wrapped = await distributionOf(root, MAVEN_WRAPPER);
    // Hosted CI has 3.9, and a plugin may need it without any POM saying so. An older one is still worth a try.
    const version = wrapped?.version ?? '>=3.9,<4';
    const source = posix.join(root.dir, wrapped ? MAVEN_WRAPPER : 'pom.xml');
    return [await jdkFor(root), { name: 'maven', version, source, isOptional: true }];
  },

  async setup(pkg) {
    const wrapped = pkg.has('mvnw') && (await distributionOf(pkg, MAVEN_WRAPPER));
    const targets = [pkg, ...pkg.members].map(({ dir }) => quoted(posix.join(posix.relative(pkg.dir, dir), 'target')));
    return [
      ...(wrapped ? [`bash ./mvnw --version || { ${seedMavenWrapper(wrapped)}; }`] : []),
      // Walking the life cycle with each step skipped fetches what it needs. A module's trouble is for its checks to show.
      `${mvnOf(pkg)} --quiet${pkg.members.length ? ' --fail-never' : ''} test -Dmaven.main.skip -Dmaven.test.skip`,
      `rm -rf -- ${targets.join(' ')}`,
    ];
  },

  // A module finds its siblings only when the build starts from their parent.
  async checks({ root }) {
    return [
      { kind: 'build', run: `${mvnOf(root)} compile`, cwd: root.dir },
      { kind: 'test', run: `${mvnOf(root)} --fail-at-end test ${NAME_TESTS}`, cwd: root.dir, report: REPORT },
    ];
  },

  async format(pkg) {
    const goals = elements(await pomOf(pkg.root), 'artifactId').flatMap((plugin) => FORMATTERS[plugin] ?? []);
    return goals.length ? fromRoot(pkg, (root) => `${mvnOf(root)} --quiet ${[...new Set(goals)].join(' ')}`) : [];
  },

  naming: async (_pkg, run) => (/(^|[\s/])mvnw?\s/.test(run) ? { run, report: REPORT } : undefined),

  async testCommand(pkg, files) {
    const { root } = pkg;
    const classes = (pattern: RegExp): string => files.flatMap((file) => file.match(pattern)?.[0] ?? []).join(',');
    // Surefire runs an integration test too when it is named, but without what `package` builds for it.
    const hasFailsafe = `${await pomOf(root)}${await pomOf(pkg)}`.includes('maven-failsafe-plugin');
    const [unit, integration] = [classes(TEST_CLASS), classes(INTEGRATION_CLASS)];
    if (!unit && !integration) return undefined;
    const isVerified = hasFailsafe && integration !== '';
    const words = [
      mvnOf(root),
      root !== pkg && `--projects ${quoted(posix.relative(root.dir, pkg.dir))} --also-make`,
      isVerified
        ? `verify -Dtest=${unit || 'none'} -Dit.test=${integration} -Dit.failIfNoSpecifiedTests=false -Dfailsafe.failIfNoSpecifiedTests=false`
        : `test -Dtest=${[unit, integration].filter(Boolean).join(',')}`,
      (root !== pkg || isVerified) && '-Dsurefire.failIfNoSpecifiedTests=false',
      NAME_TESTS,
    ];
    return { run: words.filter(Boolean).join(' '), cwd: root.dir };
  },

  dependencies: (_fileName, text) =>
    elements(without(text, '<exclusions>', '</exclusions>'), 'dependency').map(
      (dependency) => `${elements(dependency, 'groupId')[0]}:${elements(dependency, 'artifactId')[0]}`,
    ),
};
