import type { Lines } from './versions.ts';

export interface KnownTool {
  /** Prints the machine's version first, and fails where the tool is absent or of no use. */
  ask: string;
  /** Variables that keep a version manager on that version whatever the repository's files say, each by a command. */
  pins?: Record<string, string>;
  /** See `Lines`. */
  lineLength?: number;
  established?: string;
  /** Its headers are for its own extensions, so compilers are not pointed at them. */
  isToolchain?: boolean;
  /** Dependencies whose programs count as its own. */
  parts?: string[];
  /** What activating it would set. `has` tells whether the installation has a path. */
  env?(prefix: string, has: (path: string) => boolean): Record<string, string>;
  path?(prefix: string): string[];
  /** The machine's settings that would lead back to its own. */
  unset?: string[];
}

const toolchain = (ask: string, more: Partial<KnownTool> = {}): KnownTool => ({ ask, isToolchain: true, ...more });

const GEM_HOME = '$HOME/.gem/brought';

const go = toolchain('go version', { established: '1.24', env: (prefix) => ({ GOROOT: `${prefix}/go` }) });

const dotnet = toolchain('dotnet --version', {
  established: '8.0',
  env: (prefix) => ({ DOTNET_ROOT: `${prefix}/lib/dotnet`, DOTNET_CLI_TELEMETRY_OPTOUT: 'true', DOTNET_NOLOGO: '1' }),
  path: (prefix) => [`${prefix}/lib/dotnet`],
});

const KNOWN = new Map<string, KnownTool>(
  Object.entries({
    nodejs: toolchain('node --version && command -v npm', {
      lineLength: 1,
      established: '22',
      // Native addons are built against these headers, and none are downloaded.
      env: (prefix) => ({ npm_config_nodedir: prefix }),
    }),
    python: toolchain("python3 --version && python3 -c 'import ensurepip'", {
      established: '3.12',
      parts: ['pip'],
      pins: { PYENV_VERSION: 'pyenv version-name' },
      unset: ['PYENV_ROOT'],
    }),
    go,
    'go-cgo': go,
    'go-nocgo': go,
    rust: toolchain('rustc --version && cargo --version', {
      established: '1.90',
      pins: { RUSTUP_TOOLCHAIN: "rustup default | cut -d ' ' -f 1" },
      unset: ['RUSTUP_HOME'],
    }),
    openjdk: toolchain(
      `if [ -n "$JAVA_HOME" ]; then PATH=$JAVA_HOME/bin; fi; said=$(javac -version 2>&1) && echo "\${said/javac 1./}"`,
      {
        lineLength: 1,
        established: '17',
        env: (prefix, has) => ({ JAVA_HOME: has('lib/jvm') ? `${prefix}/lib/jvm` : prefix }),
      },
    ),
    maven: toolchain('mvn --batch-mode --version', { established: '3.9', unset: ['MAVEN_HOME'] }),
    gradle: toolchain("gradle --version | grep '^Gradle '", { established: '8.11', unset: ['GRADLE_HOME'] }),
    ruby: toolchain('ruby --version && command -v bundle', {
      established: '3.3',
      env: () => ({ GEM_HOME }),
      path: () => [`${GEM_HOME}/bin`],
    }),
    php: toolchain('php --version', { established: '8.1' }),
    dotnet,
    'dotnet-sdk': dotnet,
    bun: toolchain('bun --version'),
    deno: toolchain('deno --version'),
    cmake: toolchain('cmake --version', { established: '3.31' }),
    perl: toolchain(`perl -e 'printf "%vd", $^V'`),
    'dart-sdk': toolchain('dart --version'),
    gcc: toolchain('gcc -dumpfullversion', { lineLength: 1 }),
    gxx: toolchain('g++ -dumpfullversion', { lineLength: 1 }),
    gfortran: toolchain('gfortran -dumpfullversion', { lineLength: 1 }),
    clang: toolchain('clang -dumpversion', { lineLength: 1 }),
    clangxx: toolchain('clang++ -dumpversion', { lineLength: 1 }),
    'c-compiler': toolchain('cc -dumpversion'),
    'cxx-compiler': toolchain('c++ -dumpversion'),
    compilers: toolchain('cc -dumpversion && c++ -dumpversion && gfortran -dumpversion'),
    'mysql-devel': { ask: 'pkg-config --modversion mysqlclient || mysql_config --version' },
    'mariadb-connector-c': { ask: 'pkg-config --modversion libmariadb' },
    postgresql: { ask: 'postgres --version', lineLength: 1 },
    libpq: { ask: 'pkg-config --modversion libpq', lineLength: 1 },
    // The programs of these names say nothing of the headers.
    openssl: { ask: 'pkg-config --modversion openssl' },
    sqlite: { ask: 'pkg-config --modversion sqlite3 && command -v sqlite3' },
    libxml2: { ask: 'pkg-config --modversion libxml-2.0' },
    ripgrep: { ask: 'rg --version' },
  } satisfies Record<string, KnownTool>),
);

/** `name` must be a valid package name, since it goes into a command. */
export function knownTool(name: string): KnownTool & Lines {
  const library = name.replace(/-devel$/, '');
  const asks = [library, `lib${library}`, library.replace(/^lib(?=\w)/, '')].map(
    (each) => `pkg-config --modversion ${each} 2>/dev/null`,
  );
  // Some programs have no such option. They serve for `*`.
  const program = `{ type -P ${name} >/dev/null && { ${name} --version || :; } 2>/dev/null; }`;
  return { lineLength: 2, ask: [program, ...asks].join(' || '), ...KNOWN.get(name) };
}
