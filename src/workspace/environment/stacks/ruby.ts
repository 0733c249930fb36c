import { posix } from 'node:path';
import { minitest } from '../runners/minitest.ts';
import { rspec } from '../runners/rspec.ts';
import { changesFolder, quoted, REPORTS, withFlags } from './kit/shell.ts';
import { captured, checksIn, type Folder, type Stack } from './stack.ts';

const GEM = /^[ \t]*(?:gem|\w+\.add_(?:runtime_|development_)?dependency)[ (]+(?:["']|%q<)([\w.-]+)/gm;
const FOR_DOCS_OR_RELEASES = /^(jekyll|github-pages|just-the-docs|middleman|asciidoctor|fastlane|cocoapods|danger)\b/;
const OWN_CODE = /^((lib|app|spec|test)\/.*\.rb|[^/]+\.gemspec|config\.ru)$/;
const SPEC = /_spec\.rb$/;
const TEST = /(_test|(^|\/)(test|spec)_(?!helper\.)[^/]*)\.rb$/;
const RAKE_TEST = /\bTestTask\b|\btask[ (]+(:test\b|test:|["']test["'])/;
const REPORT = `${REPORTS}/rspec.xml`;

const hasOwnCode = (folder: Folder): boolean => folder.paths.some((path) => OWN_CODE.test(path));
const gemspecsOf = (folder: Folder): string[] => folder.paths.filter((path) => /^[^/]+\.gemspec$/.test(path));

const gemsOf = async (folder: Folder): Promise<string[]> =>
  captured((await Promise.all(['Gemfile', ...gemspecsOf(folder)].map(folder.read))).join('\n'), GEM);

/** Minitest has specs too. */
async function usesRspec(pkg: Folder): Promise<boolean> {
  const gems = await gemsOf(pkg);
  if (pkg.has('.rspec') || gems.some((gem) => /^rspec(-rails|-core)?$/.test(gem))) return true;
  return !gems.includes('minitest') && pkg.paths.some((path) => path.startsWith('spec/') && SPEC.test(path));
}

/** RSpec has no JUnit report of its own. */
const rspecNaming = async (pkg: Folder): Promise<{ flags: string; report?: string }> =>
  (await gemsOf(pkg)).includes('rspec_junit_formatter')
    ? { flags: `--format documentation --format RspecJunitFormatter --out ${REPORT}`, report: REPORT }
    : { flags: '--format documentation' };

const requiring = (files: string): string =>
  `bundle exec ruby -Ilib -Itest -Ispec -e '${files}.each { |file| require "./#{file}" }' --`;

async function minitestOf(pkg: Folder): Promise<string> {
  if (pkg.has('bin/rails')) return 'bundle exec ruby bin/rails test -v';
  if (RAKE_TEST.test((await pkg.read('Rakefile')) ?? '')) return 'bundle exec rake test TESTOPTS=-v';
  return `${requiring('Dir["{test,spec}/**/{*_test,test_*,*_spec}.rb"].sort')} -v`;
}

async function linterOf(pkg: Folder): Promise<'standardrb' | 'rubocop' | undefined> {
  const gems = await gemsOf(pkg);
  const isConfigured = pkg.has('.rubocop.yml');
  if (gems.some((gem) => /^standard(rb)?$/.test(gem))) return isConfigured ? 'rubocop' : 'standardrb';
  return isConfigured && gems.some((gem) => gem.startsWith('rubocop')) ? 'rubocop' : undefined;
}

/** A requirement such as `3.3.1`, `~> 3.2` or `>= 2.7`, as a tool's version. */
function versionFor(requirement: string): string {
  const [, operator, version] = requirement.match(/^(~>|>=?|=)? *(\d+(?:\.\d+)*)/) ?? [];
  // Few gems are ready for a new major release.
  if (!version) return '>=3,<4';
  if (!operator || operator === '=') return version;
  const parts = version.split('.').map(Number);
  if (operator !== '~>') return `>=${version},<${Math.max(3, parts[0] ?? 0) + 1}`;
  const fixed = parts.slice(0, Math.max(1, parts.length - 1));
  return `>=${version},<${fixed.with(-1, (fixed.at(-1) ?? 0) + 1).join('.')}`;
}

export const ruby: Stack = {
  name: 'ruby',
  manifests: ['Gemfile'],
  otherManifests: ['*.gemspec'],
  lockFiles: ['Gemfile.lock'],
  installConfigs: ['.bundle/config', '.ruby-version'],
  runnerConfigs: ['.rspec', 'Rakefile', '.simplecov'],
  // Other stacks keep specifications and their code in a folder of this name.
  testFiles: ['*_{spec,test}.rb', 'spec/**/*.rb', 'spec/{fixtures,support,factories,cassettes,vcr_cassettes,dummy}/**'],
  ignored: ['.rspec_status'],
  products: ['Gemfile.lock', '.bundle/', 'vendor/bundle/', 'coverage/'],
  program: 'bundle',
  runners: [rspec, minitest],
  signs: {
    missingCommand: [
      /^bundler: command not found: /m,
      /^(Could not locate Gemfile|Don't know how to build task |No Rakefile found)/m,
      /\bBundler::GemNotFound\b|^Could not find gem '|\bcan't find executable \S+ for gem /m,
    ],
    noTests: [/^\S*ruby[\d.]*: No such file or directory -- /m, /^File does not exist: /m],
    compileError: [/\((LoadError|NameError|SyntaxError)\)$/m],
  },

  isPackage: async (folder) =>
    hasOwnCode(folder) || !(await gemsOf(folder)).some((gem) => FOR_DOCS_OR_RELEASES.test(gem)),

  onlyServes: async (pkg) => !hasOwnCode(pkg) && !pkg.paths.some((path) => /^[^/]+\.rb$/.test(path)),

  async tools(pkg) {
    const [gemspec = ''] = gemspecsOf(pkg);
    const pinned = (await pkg.read('Gemfile'))?.match(/^ruby[ (]+["']([^"'\n]+)/m)?.[1];
    const required = (await pkg.read(gemspec))?.match(/\.required_ruby_version *=[^"'\n]{0,40}["']([^"'\n]+)/)?.[1];
    const source = posix.join(pkg.dir, !pinned && required ? gemspec : 'Gemfile');
    return [{ name: 'ruby', version: versionFor(pinned ?? required ?? ''), source }];
  },

  // A project that needs only what comes with Ruby, or has its gems in vendor/cache, needs no registry.
  setup: async () => ['bundle install --local >/dev/null 2>&1 || bundle install'],

  async checks(pkg) {
    const [linter, hasSpecs, { flags, report }] = await Promise.all([linterOf(pkg), usesRspec(pkg), rspecNaming(pkg)]);
    const hasTests = pkg.paths.some((path) => path.startsWith('test/') && TEST.test(path));
    return [
      ...checksIn(pkg, { lint: linter && `bundle exec ${linter}` }),
      ...(hasSpecs ? [{ kind: 'test' as const, run: `bundle exec rspec ${flags}`, cwd: pkg.dir, report }] : []),
      ...checksIn(pkg, { test: hasTests || !hasSpecs ? await minitestOf(pkg) : undefined }),
    ];
  },

  async format(pkg) {
    const linter = await linterOf(pkg);
    return linter ? [`bundle exec ${linter} ${linter === 'rubocop' ? '-a' : '--fix'}`] : [];
  },

  async naming(pkg, run) {
    const { flags, report } = await rspecNaming(pkg);
    const specs = withFlags(run, /^(bundle exec |(\.\/)?bin\/)?rspec\b/, flags);
    if (specs) return { run: specs, report: changesFolder(run) ? undefined : report };
    const named =
      withFlags(run, /^(bundle exec |(\.\/)?bin\/)?rails test(:\w+)?(?!.* test:)/, '-v') ??
      withFlags(run, /^(bundle exec |(\.\/)?bin\/)?rake\b/, "TESTOPTS=-v SPEC_OPTS='--format documentation'");
    return named ? { run: named } : undefined;
  },

  async testCommand(pkg, files) {
    const specs = (await usesRspec(pkg)) ? files.filter((file) => SPEC.test(file)) : [];
    const tests = files.filter((file) => (TEST.test(file) || SPEC.test(file)) && !specs.includes(file));
    const runner = pkg.has('bin/rails') ? 'bundle exec ruby bin/rails test' : requiring(`ARGV.shift(${tests.length})`);
    const runs = [
      ...(specs.length ? [`bundle exec rspec --format documentation ${specs.map(quoted).join(' ')}`] : []),
      ...(tests.length ? [`${runner} ${tests.map(quoted).join(' ')} -v`] : []),
    ];
    return runs.length ? { run: runs.join(' && '), cwd: pkg.dir } : undefined;
  },

  dependencies: (_fileName, text) => captured(text, GEM),
};
