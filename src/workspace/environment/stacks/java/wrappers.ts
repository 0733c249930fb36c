import { posix } from 'node:path';
import type { Tool } from '../../../ports.ts';
import { quoted } from '../kit/shell.ts';
import type { Folder } from '../stack.ts';

export const MAVEN_WRAPPER = '.mvn/wrapper/maven-wrapper.properties';
export const GRADLE_WRAPPER = 'gradle/wrapper/gradle-wrapper.properties';

export interface Distribution {
  url: string;
  /** The archive's name without its ending. */
  name: string;
  version: string;
}

/** What a wrapper would download. */
export async function distributionOf(root: Folder, properties: string): Promise<Distribution | undefined> {
  const url = (await root.read(properties))
    ?.match(/^[ \t]*distributionUrl[ \t]*[=:][ \t]*(\S+)/m)?.[1]
    ?.replaceAll('\\', '');
  const [, name, version] =
    posix.basename(url ?? '').match(/^([a-z-]+-(\d+(?:\.\d+){1,2})[\w.-]{0,60}?)\.(?:zip|tar\.gz)$/) ?? [];
  return url && name && version ? { url, name, version } : undefined;
}

/** Java 8 is written 1.8 too. */
export const javaMajor = (version: string): number => Number.parseInt(version.replace(/^1[._](?=\d)/, ''), 10);

/** Plugins lag behind new JDKs, so none newer than 21 is taken unless the project needs it. */
export const jdk = (least: number, source: string, below = Math.max(22, least + 1)): Tool => ({
  name: 'openjdk',
  version: `>=${least},<${below}`,
  source,
});

const hashCode = (text: string): string =>
  [...text].reduce((hash, char) => (Math.imul(hash, 31) + char.charCodeAt(0)) >>> 0, 0).toString(16);

/** Makes `mvnw` start the `mvn` on PATH. The script-only wrapper looks in its cache, and the others read `.mavenrc`. */
export function seedMavenWrapper({ url, name }: Distribution): string {
  const bin = `"$HOME"/.m2/wrapper/dists/${quoted(name.replace(/-bin$/, ''))}/${hashCode(url)}/bin`;
  return `mvn --version && mkdir -p ${bin} && ln -sf "$(command -v mvn)" ${bin} && echo 'MAVEN_SKIP_RC=1 exec mvn "$@"' > "$HOME/.mavenrc"`;
}

/** Puts the `gradle` on PATH into the folder that the failed download left, and marks it as unpacked. */
export function seedGradleWrapper({ name }: Distribution): string {
  const home = '"$(dirname "$(readlink -f "$(command -v gradle)")")/.."';
  const seed = `cd "$HOME"/.gradle/wrapper/dists/${quoted(name)}/*/ && ln -s ${home} gradle && touch ${quoted(name)}.zip.ok`;
  return `gradle --version && (${seed})`;
}
