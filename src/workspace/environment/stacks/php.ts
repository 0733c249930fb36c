import { posix } from 'node:path';
import { z } from 'zod';
import { phpunit } from '../runners/phpunit.ts';
import { parseManifest, Table } from './kit/manifest.ts';
import { changesFolder, quoted, REPORTS, withFlags } from './kit/shell.ts';
import { checksIn, type Folder, type Stack } from './stack.ts';

const ComposerJson = z.object({
  require: Table,
  'require-dev': Table,
  autoload: Table,
  'autoload-dev': Table,
  scripts: Table,
  config: Table,
});
type ComposerJson = z.infer<typeof ComposerJson>;

const REPORT = `${REPORTS}/phpunit.xml`;
const LOG = `--log-junit ${REPORT}`;
const RUNNER = /^(@?php (-d ?\S+ )*)?((\S*\/)?(pest|paratest|(simple-)?phpunit)|artisan test)( |$)/;
const PHPUNIT_CONFIGS = ['phpunit.xml', 'phpunit.xml.dist', 'phpunit.dist.xml'];

/** A distribution's PHP is told of its extensions in /etc, which a sandbox does not see. Some must be loaded first. */
const LOAD_EXTENSIONS = `if (!php_ini_loaded_file() && !php_ini_scanned_files()) {
  $names = array_map(function ($path) { return basename($path, ".so"); }, glob(PHP_EXTENSION_DIR . "/*.so"));
  $names = array_diff(array_merge(array_intersect(["mysqlnd", "pdo", "xml"], $names), $names), ["opcache", "xdebug"]);
  foreach (array_unique($names) as $name) if (!extension_loaded($name)) echo "extension=$name", PHP_EOL;
  echo "memory_limit=-1", PHP_EOL;
}`;

const parsed = (text: string | undefined): ComposerJson =>
  parseManifest('json', ComposerJson, text) ?? ComposerJson.parse({});
const packagesIn = (json: ComposerJson): string[] =>
  Object.keys({ ...json.require, ...json['require-dev'] }).filter((name) => name.includes('/'));

/** Setup's class map lacks the classes that a change adds. */
const buildOf = (json: ComposerJson): string | undefined =>
  json.autoload.classmap || json['autoload-dev'].classmap ? 'composer dump-autoload --no-interaction' : undefined;

async function programsOf(pkg: Folder) {
  const json = parsed(await pkg.read('composer.json'));
  const { 'bin-dir': binDir, 'vendor-dir': vendorDir = 'vendor' } = json.config;
  const from = (program: string, ...packages: string[]): string | undefined =>
    packages.some((name) => packagesIn(json).includes(name))
      ? quoted(posix.join(String(binDir ?? `${vendorDir}/bin`), program))
      : undefined;
  // Often it comes with another package. A project that has none leaves it to the machine.
  const indirect = `PATH="$PWD/vendor/bin:$PATH" phpunit`;
  const isConfigured = (name: RegExp): boolean => pkg.paths.some((path) => name.test(path));
  return {
    json,
    runner:
      from('pest', 'pestphp/pest') ??
      from('phpunit', 'phpunit/phpunit') ??
      from('simple-phpunit', 'symfony/phpunit-bridge') ??
      indirect,
    phpstan: isConfigured(/^phpstan(\.dist)?\.neon(\.dist)?$/)
      ? from('phpstan', 'phpstan/phpstan', 'larastan/larastan', 'nunomaduro/larastan')
      : undefined,
    pint: from('pint', 'laravel/pint'),
    fixer: isConfigured(/^\.php-cs-fixer(\.dist)?\.php$/)
      ? from('php-cs-fixer', 'friendsofphp/php-cs-fixer', 'php-cs-fixer/shim')
      : undefined,
  };
}

/** A Composer constraint such as `^7.4 || ^8.0`, as a tool's version with the newest alternative first. */
function versionFor(constraint: string): string {
  const ranges = constraint.split(/\|+/).flatMap((part) => {
    const [, operator, version, major, minor, rest] =
      part.trim().match(/^(\^|~|>=?)? ?((\d+)(?:\.(\d+))?)(\.[\d*]+)?/) ?? [];
    if (!version) return [];
    if (!operator) return version;
    if (operator === '~' && rest) return `>=${version}${rest},<${major}.${Number(minor) + 1}`;
    const below = operator.startsWith('>') ? part.match(/< ?(\d+(?:\.\d+)?)/)?.[1] : Number(major) + 1;
    return below ? `>=${version},<${below}` : `>=${version}`;
  });
  return ranges.reverse().join('|') || '*';
}

export const php: Stack = {
  name: 'php',
  manifests: ['composer.json'],
  lockFiles: ['composer.lock'],
  runnerConfigs: [...PHPUNIT_CONFIGS, 'tests/Pest.php'],
  testFiles: ['*Test.php', '*.phpt'],
  ignored: ['.phpunit.result.cache', '.phpunit.cache/', '.php-cs-fixer.cache'],
  products: ['vendor/', 'composer.lock'],
  env: { PHP_INI_SCAN_DIR: ':$HOME/.php' },
  program: 'composer',
  runners: [phpunit],

  // Libraries of scripts and styles are published on Packagist too.
  onlyServes: async (pkg) => !pkg.paths.some((path) => path.endsWith('.php')),

  async tools({ dir, read }) {
    const constraint = parsed(await read('composer.json')).require.php;
    return [{ name: 'php', version: versionFor(String(constraint ?? '')), source: posix.join(dir, 'composer.json') }];
  },

  setup: async () => [
    `ini=$(php -r ${quoted(LOAD_EXTENSIONS)}) && mkdir -p "$HOME/.php" && echo "$ini" >> "$HOME/.php/extensions.ini"`,
    'composer install --no-interaction --no-progress',
  ],

  async checks(pkg) {
    const { json, runner, phpstan, pint, fixer } = await programsOf(pkg);
    const folder = pkg.paths.some((path) => path.startsWith('test/')) ? 'test' : 'tests';
    const run = PHPUNIT_CONFIGS.some(pkg.has) ? `${runner} ${LOG}` : `${runner} ${LOG} ${folder}`;
    const others = checksIn(pkg, {
      build: buildOf(json),
      typecheck: phpstan && `${phpstan} analyse --no-progress --error-format=raw --memory-limit=-1`,
      format: fixer ? `${fixer} fix --dry-run --diff` : pint && `${pint} --test`,
    });
    return [...others, { kind: 'test', run, cwd: pkg.dir, report: REPORT }];
  },

  async format(pkg) {
    const { pint, fixer } = await programsOf(pkg);
    return fixer ? [`${fixer} fix`] : pint ? [pint] : [];
  },

  async naming(pkg, run) {
    if (changesFolder(run)) return undefined;
    const { scripts } = parsed(await pkg.read('composer.json'));
    // Composer gives the arguments to each command of a script.
    const script = [scripts[run.trim().match(/^composer (?:run(?:-script)? )?([\w:-]+)$/)?.[1] ?? '']].flat();
    const isRunner = script.length === 1 && withFlags(String(script[0]), RUNNER, LOG);
    const named = isRunner ? `${run.trim()} -- ${LOG}` : withFlags(run, RUNNER, LOG);
    return named ? { run: named, report: REPORT } : undefined;
  },

  async testCommand(pkg, files) {
    const { json, runner } = await programsOf(pkg);
    const tests = files.filter((file) => /Test\.php$|\.phpt$/.test(file)).map(quoted);
    if (tests.length === 0) return undefined;
    // Before release 10, PHPUnit takes one path and passes over the others.
    const run =
      tests.length === 1 ? `${runner} ${tests[0]}` : `printf '%s\\0' ${tests.join(' ')} | xargs -0 -n 1 env ${runner}`;
    return { run: [buildOf(json), run].filter(Boolean).join(' && '), cwd: pkg.dir };
  },

  dependencies: (_fileName, text) => packagesIn(parsed(text)),
};
