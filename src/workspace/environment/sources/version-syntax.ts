import semver from 'semver';
import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';

const MAX_CHARS = 200;

const TOOLCHAINS = 'nodejs python rust go openjdk maven gradle ruby php dotnet-sdk bun deno cmake'.split(' ');
/** Other programs' names for them. */
const ALIASES = new Map(
  Object.entries({ node: 'nodejs', golang: 'go', java: 'openjdk', dotnet: 'dotnet-sdk', 'dotnet-core': 'dotnet-sdk' }),
);

/** conda-forge's name. Undefined for any other program. */
export const toolchainName = (name: string): string | undefined =>
  TOOLCHAINS.find((known) => known === name.toLowerCase()) ?? ALIASES.get(name.toLowerCase());

const NODE_LTS = 'argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton lithium'.split(' ');
const ANY = /^(\*|lts|lts[/-](\*|-\d)|latest|stable|system|node|current|default|os-provided|stable-\w+-[\w-]+)$/;
const UNRELEASED = /nightly|beta|canary|alpha|preview|snapshot|\b(dev|head|tip|ea|rc|ref|path)\b|\d(a|b|rc)\d/;
const OTHER_RUNTIME = /^(pypy|graalpy|jython|jruby|truffleruby|mruby|iojs|(ana|mini)conda|miniforge)|^3[\d.]+t$/;

/** conda-forge lacks whole minor lines of these, and a later one runs the same code. */
const STABLE_BY_MAJOR = ['bun', 'deno', 'maven', 'gradle', 'cmake'];

const orCompatible = (name: string, version: string): string =>
  STABLE_BY_MAJOR.includes(name) && version.includes('.')
    ? `${version}|>=${version},<${Number.parseInt(version, 10) + 1}`
    : version;

const unreadable = (source: string, text: string, example: string): Problem =>
  new Problem(`${source}: ${inCode(text)} is not a version, and is not followed. Write one such as ${example}.`);

/** A version as version managers write it: `v20.11.1`, `lts/iron`, `temurin-21.0.2+13`, `ruby-3.3.0`. */
export function pinned(name: string, written: string, source: string): string {
  const text = written
    .trim()
    .toLowerCase()
    .replace(/^["']|["']$/g, '')
    .replace(/^(latest|prefix):/, '');
  if (text.length > MAX_CHARS) throw unreadable(source, written, '`1.2.3`');
  if (ANY.test(text)) return '*';
  const lts = name === 'nodejs' ? NODE_LTS.indexOf(text.replace(/^lts[/-]/, '')) : -1;
  if (lts >= 0) return String(4 + 2 * lts);
  if (UNRELEASED.test(text) || OTHER_RUNTIME.test(text)) {
    const cure = 'Name one under `tools` in sprintwright.yml to choose it';
    throw new Problem(
      `${source} asks for ${name} ${inCode(written)}, which conda-forge lacks, so a standard release is used. ${cure}.`,
    );
  }
  if (/^[<>=^~]/.test(text)) return (name === 'python' ? pythonRange : npmRange)(text, source);
  if (name === 'openjdk') {
    // Each vendor numbers its builds in its own way, and Java 8 is also written 1.8.
    const major = text.match(/java(\d+)/)?.[1] ?? text.match(/(?:^|-)(?:1\.)?(\d+)/)?.[1];
    if (major) return major;
  }
  const version = text.match(/^(?:(?:ruby|c?python)[-@]|go|v)?(\d+(?:\.\d+){0,2})(?:\.[x*])*(?:$|[-+/p])/)?.[1];
  if (!version) throw unreadable(source, written, '`1.2.3`');
  return orCompatible(name, version);
}

function bound({ operator, semver: { major, minor, patch } }: semver.Comparator): string {
  const isInclusive = operator === '>=' || operator === '<';
  const version = `${major}.${minor}.${patch}`;
  return operator + (isInclusive ? version.replace(/(\.0)+$/, '') : version);
}

/** `^18 || >=20.5` is `>=20.5|>=18,<19`: ranges list the oldest first, and the newest is preferred. */
export function npmRange(text: string, source: string): string {
  if (text.length > MAX_CHARS || semver.validRange(text, { loose: true }) === null) {
    throw unreadable(source, text, '`>=1.2`');
  }
  const { set } = new semver.Range(text, { loose: true });
  return set
    .map((bounds) => bounds.flatMap((one) => (one.value ? bound(one) : [])).join(',') || '*')
    .reverse()
    .join('|');
}

/** PEP 440's and Poetry's. Exclusions are dropped. */
export function pythonRange(text: string, source: string): string {
  if (text.length > MAX_CHARS) throw unreadable(source, text, '`>=3.11`');
  const asNpm = text
    .replace(/!= *[\d.*]+/g, '')
    .replace(/(\d)\.?(a|b|rc|dev)\d*/g, '$1')
    .replace(/~= *(\d+\.\d+)(\.\d+)?/g, (_, minor, patch) => (patch ? `~${minor}${patch}` : `^${minor}`))
    .replace(/> *(?=\d)/g, '>=')
    .replace(/={2,}/g, '=')
    .replace(/\|+/g, '||')
    .replaceAll(',', ' ');
  if (semver.validRange(asNpm, { loose: true }) === null) throw unreadable(source, text, '`>=3.11`');
  return npmRange(asNpm, source);
}

export function atLeast(text: string, source: string): string {
  const version = text.trim().match(/^(\d+\.\d+(?:\.\d+)?)(?:$|rc|beta|-)/)?.[1];
  if (!version) throw unreadable(source, text, '`1.2.3`');
  return `>=${version}`;
}

/** Maven's: `3.9` is a minimum, `[3.8,4)` has bounds, and `[3.9.6]` is exact. Of several ranges the last counts. */
export function mavenRange(text: string, source: string): string {
  const range = text.slice(0, MAX_CHARS).replace(/\s|-[\w-]+/g, '');
  if (/^\d[\d.]*$/.test(range)) return `>=${range}`;
  const [, open, from, comma, to, close] = range.match(/([[(])([\d.]*)(?:(,)([\d.]*))?([\])])$/) ?? [];
  if (!from && !to) throw unreadable(source, text, '`[3.9,)`');
  if (!comma) return String(from);
  return [from && `>${open === '[' ? '=' : ''}${from}`, to && `<${close === ']' ? '=' : ''}${to}`]
    .filter(Boolean)
    .join();
}
