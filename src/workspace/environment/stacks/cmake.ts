import { posix } from 'node:path';
import { ctest } from '../runners/ctest.ts';
import { googleTest } from '../runners/google-test.ts';
import { changesFolder, quoted, REPORTS, withFlags } from './kit/shell.ts';
import { captured, type Folder, type Package, type Stack } from './stack.ts';

const DIR = '.sprintwright-build';
const REPORT = `${REPORTS}/ctest.xml`;
const BUILD = `cmake --build ${DIR} --parallel "$(nproc)"`;
const CTEST = `ctest --test-dir ${DIR} --output-on-failure --no-tests=error`;
const JUNIT = `--output-junit "$PWD/${REPORT}"`;
/** Within the limit of a setup step. What is not compiled by then is compiled by the checks. */
const WARM_UP_SECONDS = 900;

const SOURCE = '{c,cc,cpp,cxx}';
const HAS_TESTS = /\b(enable_testing|add_test|\w+_discover_tests)\s*\(|\binclude\s*\(\s*CTest\b/i;
const CALLS_CMAKE = /cmake|scikit[-_]build|skbuild|externalNativeBuild/i;
const OTHER_BUILDS = [
  'pyproject.toml',
  'setup.py',
  'package.json',
  'Cargo.toml',
  'build.gradle',
  'build.gradle.kts',
  'pom.xml',
];

const listsOf = async (folder: Folder): Promise<string> =>
  ((await folder.read('CMakeLists.txt')) ?? '').replace(/#.*/g, '');

const hasTests = async (root: Package): Promise<boolean> =>
  (await Promise.all([root, ...root.members].map(listsOf))).some((text) => HAS_TESTS.test(text));

async function configure(root: Folder): Promise<string> {
  const options = captured(await listsOf(root), /option\s*\(\s*(\w+)/gi);
  // Tests are often off by default. Longer names are for special kinds, such as X_CUDA_TESTS.
  const [tests] = options
    .filter((name) => /(^|_|unit)test(s|ing)?$/i.test(name) && !/(^|_)(no|skip|disable|without)_/i.test(name))
    .sort((a, b) => a.replace(/(build|enable)_/i, '').length - b.replace(/(build|enable)_/i, '').length);
  // Assertions stay, with neither optimisation nor debugging information.
  const cheapest = ['C', 'CXX'].map(
    (language) => `-DCMAKE_${language}_FLAGS_DEBUG=-O0 -DCMAKE_${language}_COMPILER_LAUNCHER="$(command -v ccache)"`,
  );
  const flags = ['-DCMAKE_BUILD_TYPE=Debug', ...cheapest, ...(tests ? [`-D${tests}=ON`] : [])];
  return `cmake -S . -B ${DIR} -G Ninja --no-warn-unused-cli ${flags.join(' ')}`;
}

/** Ninja knows which targets compile a file, and CTest which tests start them. Where none does, all is built and run. */
const onlyTestsOf = (files: string[]): string[] => [
  String.raw`targets=$(for file in ${files.map(quoted).join(' ')}; do ninja -C ${DIR} -t query "$PWD/$file" 2>/dev/null; done | sed -n 's|.*CMakeFiles/\([^/]*\)\.dir/.*|\1|p' | sort -u)`,
  `${BUILD} --target \${targets:-all}`,
  String.raw`tests=$(ctest --test-dir ${DIR} -N -V 2>/dev/null | sed -nE "s#^([0-9]+): Test command: .*/($(echo $targets | tr ' ' '|'))([\" ].*)?\$#\1#p" | paste -sd, -)`,
  `{ [ -n "$tests" ] || ${BUILD}; }`,
  `${CTEST} \${tests:+-I 0,0,0,$tests}`,
];

export const cmake: Stack = {
  name: 'cmake',
  manifests: ['CMakeLists.txt'],
  lockFiles: [],
  runnerConfigs: ['CMakePresets.json', 'CTest{Config,Custom}.cmake'],
  testFiles: [`*[-_.]{test,tests,unittest}.${SOURCE}`, `test_*.${SOURCE}`, '*{Test,Tests}.{cc,cpp,cxx}'],
  ignored: [`${DIR}/`],
  products: ['build/'],
  program: 'cmake',
  runners: [ctest, googleTest],

  // With no tests of its own, it builds an extension that the other package's install compiles.
  async onlyServes(pkg, other) {
    if (await hasTests(pkg)) return false;
    return pkg.dir !== other.dir || CALLS_CMAKE.test((await Promise.all(OTHER_BUILDS.map(other.read))).join());
  },

  hasMember: async () => true,

  async tools({ root }) {
    const source = posix.join(root.dir, 'CMakeLists.txt');
    const [, major = '3', minor = '0'] =
      (await listsOf(root)).match(/cmake_minimum_required\s*\(\s*VERSION\s+(\d+)\.(\d+)/i) ?? [];
    // The JUnit report came with 3.21, and 4 refuses projects written for a release before 3.5.
    const least = `>=3.${Number(major) < 3 ? 21 : Math.max(21, Number(minor))}`;
    const isCpp = root.paths.some((path) => /\.(cc|cpp|cxx)$/.test(path));
    const isOld = Number(major) < 3 || Number(minor) < 5;
    return [
      { name: 'cmake', version: Number(major) > 3 ? `>=${major}.${minor}` : isOld ? `${least},<4` : least, source },
      { name: 'ninja', version: '*', source },
      { name: isCpp ? 'cxx-compiler' : 'c-compiler', version: '*', source },
      { name: 'ccache', version: '*', source, isOptional: true },
    ];
  },

  // Ninja trusts timestamps, so nothing that it built stays: only ccache, which goes by content, and fetched sources.
  setup: async (pkg) => [
    await configure(pkg),
    `! command -v ccache >/dev/null || timeout ${WARM_UP_SECONDS} ${BUILD} -- -k 0 || true`,
    `find ${DIR} -mindepth 1 -maxdepth 1 ! -name _deps -exec rm -rf {} + && rm -rf ${DIR}/_deps/*-build`,
  ],

  async checks({ root }) {
    const build = `${await configure(root)} && ${BUILD}`;
    const test = { kind: 'test', run: `${build} && ${CTEST} ${JUNIT}`, cwd: root.dir, report: REPORT } as const;
    return [{ kind: 'build', run: build, cwd: root.dir }, ...((await hasTests(root)) ? [test] : [])];
  },

  async naming(_pkg, run) {
    const named = withFlags(run, /^ctest\b/, JUNIT);
    // CTest names each test in its text too.
    return named ? (changesFolder(run) ? { run } : { run: named, report: REPORT }) : undefined;
  },

  async testCommand(pkg, files) {
    const { root } = pkg;
    const sources = files.filter((file) => /\.(c|cc|cpp|cxx)$/.test(file));
    if (sources.length === 0) return undefined;
    const paths = sources.map((file) => posix.relative(root.dir, posix.join(pkg.dir, file)));
    return { run: [await configure(root), ...onlyTestsOf(paths)].join(' && '), cwd: root.dir };
  },

  dependencies: (_fileName, text) =>
    captured(text.replace(/#.*/g, ''), /\b(?:find_package|FetchContent_Declare)\s*\(\s*([\w.+-]+)/gi),
};
