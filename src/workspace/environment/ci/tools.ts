import { posix } from 'node:path';
import type { Files } from '../stacks/stack.ts';
import { isKnown } from './expressions.ts';
import { newestFirst } from './matrix.ts';
import { type Outcome, optionalTool, sideIssue } from './outcome.ts';
import { UNSTABLE } from './refusals.ts';
import type { ResolvedStep } from './resolve.ts';

/** The action, conda-forge's name, and the input with the version. */
const TOOLCHAINS: [RegExp, string, string][] = [
  [/\/setup-node$/, 'nodejs', 'node-version'],
  [/\/setup-(python|uv|pdm)$/, 'python', 'python-version'],
  [/\/setup-go$/, 'go', 'go-version'],
  [/\/setup-java$/, 'openjdk', 'java-version'],
  [/\/setup-dotnet$/, 'dotnet-sdk', 'dotnet-version'],
  [/\/setup-ruby$/, 'ruby', 'ruby-version'],
  [/\/setup-php$/, 'php', 'php-version'],
  [/\/setup-bun$/, 'bun', 'bun-version'],
  [/\/setup-deno$/, 'deno', 'deno-version'],
  [/[/-]rust-toolchain$|^actions-rs\/toolchain$/, 'rust', 'toolchain'],
];

const table = (text: string): Map<string, string> =>
  new Map(
    text
      .trim()
      .split(/\s+/)
      .map((pair) => [pair.split('=')[0] ?? '', pair.split('=').at(-1) ?? '']),
  );

/** Programs that conda-forge has, with its name for them where that differs. */
const PROGRAMS = table(`
  uv uvx=uv poetry pdm hatch pipenv pipx just task=go-task bun bunx=bun deno shellcheck shfmt=go-shfmt actionlint
  golangci-lint typos typos-cli=typos taplo taplo-cli=taplo protoc=libprotobuf buf jq pandoc doxygen ninja cmake
  cargo-nextest nextest=cargo-nextest cargo-hack cargo-llvm-cov mdbook hadolint zizmor clang-format`);

const LIBRARIES = table(`
  libpq-dev=libpq postgresql-client=postgresql libmysqlclient-dev=mysql-devel default-libmysqlclient-dev=mysql-devel
  libmariadb-dev=mariadb-connector-c libsqlite3-dev=sqlite sqlite3=sqlite libssl-dev=openssl libcurl4-openssl-dev=libcurl
  libxml2-dev=libxml2 libxslt-dev=libxslt libxslt1-dev=libxslt libyaml-dev=yaml libffi-dev=libffi zlib1g-dev=zlib
  libjpeg-dev=libjpeg-turbo libpng-dev=libpng libmagic1=libmagic libmagic-dev=libmagic libvips libvips-dev=libvips
  libgmp-dev=gmp libicu-dev=icu libldap2-dev=openldap libsasl2-dev=cyrus-sasl libkrb5-dev=krb5 libgdal-dev=libgdal
  libgeos-dev=geos libcairo2-dev=cairo libpcre2-dev=pcre2 libzstd-dev=zstd libboost-all-dev=libboost-devel
  protobuf-compiler=libprotobuf ninja-build=ninja pkg-config gettext graphviz ffmpeg imagemagick zsh fish nodejs
  xz-utils=xz liblz4-tool=lz4-c lz4=lz4-c zstd brotli redis-server`);

/** They come with the machine or with the toolchain. */
const PRESENT = /^(sudo|build-essential|gcc|g\+\+|make|git|curl|wget|unzip|ca-certificates|(lib)?python3(-\w+)?)$/;

export function programTool(program: string): Outcome | undefined {
  const [, version] = /^clang-format-(\d+)$/.exec(program) ?? [];
  const name = PROGRAMS.get(version ? 'clang-format' : program);
  return name ? optionalTool(name, version) : undefined;
}

/** Tools for the packages that we know, and one refusal for the rest. */
export function packageTools(names: string[]): Outcome[] {
  const wanted = names.filter((name) => /^[a-z]/.test(name) && !PRESENT.test(name));
  const toolFor = (name: string): Outcome | undefined => {
    const library = LIBRARIES.get(name);
    return library ? optionalTool(library) : programTool(name);
  };
  const lacking = wanted.filter((name) => !toolFor(name));
  const named = lacking.length
    ? [sideIssue(`installs ${lacking.slice(0, 8).join(', ')}, for which we know no conda-forge package`)]
    : [];
  return [{ fate: 'covered' }, ...wanted.flatMap((name) => toolFor(name) ?? []), ...named];
}

/** In `Tool.version`'s form. Undefined for a pre-release or another implementation. */
export function versionOf(asked: string): string | undefined {
  const text = asked
    .trim()
    .slice(0, 100)
    .replace(/^(ruby-|go|v)(?=\d)/, '');
  if (!isKnown(text)) return '*';
  if (/nightly|beta|alpha|canary|head|tip|pypy|graal|jruby|truffle|\d(t|-?rc|-dev|-ea|[ab]\d)/i.test(text))
    return undefined;
  const [, operator = '', numbers] = /^(\^|~=?|>=|==?)? ?(\d+(?:\.\d+)*)/.exec(text) ?? [];
  if (!numbers) return '*';
  const [major, minor] = numbers.split('.');
  const upper = /<=? ?[\d.]+/.exec(text)?.[0].replace(' ', '');
  if (operator === '>=' || operator === '~=') return [`>=${numbers}`, ...(upper ? [upper] : [])].join(',');
  if (operator === '^') return `>=${numbers},<${Number(major) + 1}`;
  return operator === '~' && minor ? `${major}.${minor}` : numbers;
}

/** Newest first. With "the latest" among them, anything from the oldest on will do. */
export function alternatives(versions: string[]): string {
  const named = [...new Set(versions.flatMap((version) => version.split('|')))]
    .filter((one) => one !== '*')
    .sort(newestFirst);
  const oldest = named.at(-1);
  if (!oldest) return '*';
  return versions.includes('*') && /^\d/.test(oldest) ? `>=${oldest}` : named.join('|');
}

async function versionInFile(files: Files, path: string, name: string): Promise<string> {
  const file = posix.normalize(path);
  const text = files.paths.includes(file) ? ((await files.read(file)) ?? '') : '';
  const lines = text
    .split('\n')
    .map((line) => line.trim().slice(0, 200))
    .filter((line) => /^[^#]/.test(line));
  const after = (pattern: RegExp): string => lines.map((line) => pattern.exec(line)?.[1]).find(Boolean) ?? '';
  if (file.endsWith('.tool-versions'))
    return after(new RegExp(`^(?:${name}|${name.replace('nodejs', 'node')}|${name}lang)\\s+(\\S+)`));
  if (/go\.(mod|work)$/.test(file)) return `>=${after(/^go\s+(\S+)/)}`;
  if (file.endsWith('.toml')) return after(/^requires-python\s*=\s*["']([^"']+)/);
  if (file.endsWith('package.json')) return after(new RegExp(`"${name.replace('nodejs', 'node')}": ?"([^"]+)`));
  return file.endsWith('.json') ? '' : (lines[0] ?? '');
}

export function toolchain(name: string, asked: string): Outcome {
  const versions = asked
    .trim()
    .split(/\n|\|\|/)
    .flatMap((one) => versionOf(name === 'openjdk' ? one.replace(/^1\.8$/, '8') : one) ?? []);
  if (!versions.length) return UNSTABLE;
  // conda-forge numbers the SDK by its own patch levels.
  const version = alternatives(
    name === 'dotnet-sdk' ? versions.map((one) => one.split('.').slice(0, 2).join('.')) : versions,
  );
  return { fate: 'tool', tool: { name, version, source: '', isOptional: true }, isToolchain: true };
}

/** What an action that installs something asks for. Undefined for any other action. */
export async function toolsOfAction(files: Files, { action, inputs }: ResolvedStep): Promise<Outcome[] | undefined> {
  const { name: uses = '', ref = '' } = action ?? {};
  if (uses === 'taiki-e/install-action')
    return packageTools((inputs.tool ?? ref).split(/[,\s]/).map((tool) => tool.split('@')[0] ?? ''));
  if (uses.includes('apt-pkgs')) return packageTools((inputs.packages ?? '').split(/\s/));
  const program = programTool(/\/(?:setup|install|actions)-([\w-]+)$/.exec(uses)?.[1] ?? '');
  const [, name, input = ''] = TOOLCHAINS.find(([pattern]) => pattern.test(uses)) ?? [];
  if (!name) return program && [program];
  const file = inputs[`${input}-file`] ?? (inputs[input]?.startsWith('.') ? inputs[input] : undefined);
  const inRef = uses.startsWith('dtolnay/') && /^(nightly|beta|\d+\.\d)/.test(ref) ? ref : '';
  const asked = file ? await versionInFile(files, file, name) : inputs[input] || inRef;
  if (name !== 'python' || !program) return [toolchain(name, asked)];
  return asked ? [toolchain(name, asked), program] : [program];
}
