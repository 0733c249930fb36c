import { posix } from 'node:path';
import { z } from 'zod';
import { goTest } from '../runners/go-test.ts';
import { parseManifest, Strings } from './kit/manifest.ts';
import { isInstalled, quoted } from './kit/shell.ts';
import { checksIn, type Folder, type Stack } from './stack.ts';

/** gofmt itself would go into the folders that the go command passes over. */
const gofmt = (flag: string): string =>
  String.raw`find . \( -name vendor -o -name testdata -o -name node_modules -o -name '[._]?*' \) -prune -o -type f -name '*.go' -exec gofmt ${flag} {} +`;
/** `gofmt -l` exits with 0 whatever it lists. */
const FORMAT_CHECK = `unformatted=$(${gofmt('-l')}) && echo "$unformatted" && test -z "$unformatted"`;

const Enabled = z.object({ enable: Strings }).catch({ enable: [] });
const Golangci = z.object({ version: z.coerce.string().catch(''), linters: Enabled, formatters: Enabled });
const FORMATTING_LINTERS = ['gofmt', 'gofumpt', 'goimports', 'gci'];

/** By default it shows only some findings, and others each time. */
export const GOLANGCI_RUN = 'golangci-lint run --max-issues-per-linter 0 --max-same-issues 0';

async function golangciOf(folder: Folder): Promise<{ path: string; version: string; format?: string } | undefined> {
  const path = ['yml', 'yaml', 'toml', 'json'].map((ending) => `.golangci.${ending}`).find(folder.has);
  if (!path) return undefined;
  const config = parseManifest(path.endsWith('.toml') ? 'toml' : 'yaml', Golangci, await folder.read(path));
  if (config?.version === '2') {
    return { path, version: '2', format: config.formatters.enable.length ? 'golangci-lint fmt' : undefined };
  }
  const linters = FORMATTING_LINTERS.filter((name) => config?.linters.enable.includes(name)).join();
  return {
    path,
    version: '1',
    format: linters && `golangci-lint run --fix --issues-exit-code 0 --enable-only ${linters}`,
  };
}

export const go: Stack = {
  name: 'go',
  manifests: ['go.mod'],
  otherManifests: ['go.work'],
  lockFiles: ['go.sum', 'go.work.sum'],
  runnerConfigs: ['go.work'],
  testFiles: ['*_test.go', 'testdata/**'],
  ignored: [],
  products: [],
  // Never answer from the test cache, and leave a module cache that can be deleted. `tools` brings the toolchain.
  env: { GOFLAGS: '-count=1 -modcacherw', GOTOOLCHAIN: 'local' },
  gateEnv: { GOFLAGS: '-test.v=true -count=1 -modcacherw' },
  program: 'go',
  runners: [goTest],

  // Without a warm build cache each checkout compiles the standard library. It is keyed by content, so never stale.
  setup: async (pkg) => [
    ...(pkg.has('vendor/modules.txt') ? [] : ['go mod download']),
    'go vet ./...; go test -exec true ./... || true',
  ],

  async tools(pkg) {
    const golangci = await golangciOf(pkg);
    const own = { name: 'go', version: '*', source: posix.join(pkg.dir, 'go.mod') };
    if (!golangci) return [own];
    const source = posix.join(pkg.dir, golangci.path);
    return [own, { name: 'golangci-lint', version: golangci.version, source, isOptional: true }];
  },

  checks: async (pkg) => [
    ...checksIn(pkg, { build: 'go build -o /dev/null ./...', lint: 'go vet ./...' }),
    ...checksIn(pkg, {
      lint: (await golangciOf(pkg)) && GOLANGCI_RUN,
      format: FORMAT_CHECK,
      test: 'go test ./...',
    }),
  ],

  async format(pkg) {
    const configured = (await golangciOf(pkg))?.format;
    return [gofmt('-w'), ...(configured ? [`! ${isInstalled('golangci-lint')} || ${configured}`] : [])];
  },

  // GOFLAGS names them.
  naming: async (_pkg, run) => (/\b(go test|gotestsum)\b/.test(run) ? { run } : undefined),

  // A test file compiles only with the rest of its package.
  async testCommand(pkg, files) {
    const tests = files.filter((file) => /_test\.go$|(^|\/)testdata\//.test(file));
    const dirs = new Set(tests.map((file) => posix.dirname(`./${file}`.replace(/(?<=\/testdata)\/.*/, ''))));
    return dirs.size ? { run: `go test ${[...dirs].map(quoted).join(' ')}`, cwd: pkg.dir } : undefined;
  },

  dependencies(_fileName, text) {
    const blocks = [...text.matchAll(/^require\s*(?:\(([\s\S]*?)^\)|(.*))/gm)];
    return blocks
      .flatMap(([, block, single]) => (block ?? single ?? '').split('\n'))
      .filter((line) => !line.includes('// indirect'))
      .flatMap((line) => line.match(/^\s*"?([\w.~-][^\s"]*)"?\s+v\d/)?.[1] ?? []);
  },
};
