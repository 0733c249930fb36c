import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { systemBundle } from '../../sandbox/network/registries.ts';
import type { HostEnv } from '../../sandbox/settings.ts';

/** The CAs that this machine trusts, each in base64. */
export function trustedBy(env: HostEnv): string[] {
  const bundle = env.SSL_CERT_FILE || systemBundle();
  const texts = [bundle, env.NODE_EXTRA_CA_CERTS].map((path) =>
    path && existsSync(path) ? readFileSync(path, 'utf8') : '',
  );
  const all = [...(texts[0] ? [] : rootCertificates), ...texts].join('\n');
  const bodies = all.match(/(?<=-----BEGIN CERTIFICATE-----)[^-]+/g) ?? [];
  return [...new Set(bodies.map((body) => body.replace(/\s/g, '')))];
}

export const asPem = (certificates: string[]): string =>
  certificates
    .map((body) => `-----BEGIN CERTIFICATE-----\n${body.replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`)
    .join('');

/** In the JKS format, which every JDK reads. `keytool` would take a JVM start for each certificate. */
export function asJavaKeyStore(certificates: string[]): Buffer {
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex');
  const sized = (data: Buffer, bytes: number): Buffer[] => [number(data.length, bytes), data];
  const [magic, version, trustedEntry, date] = [number(0xfeedfeed, 4), number(2, 4), number(2, 4), number(0, 8)];
  const entries = certificates.flatMap((body, index) => [
    trustedEntry,
    ...sized(Buffer.from(`machine-${index}`), 2),
    date,
    ...sized(Buffer.from('X.509'), 2),
    ...sized(Buffer.from(body, 'base64'), 4),
  ]);
  const store = Buffer.concat([magic, version, number(certificates.length, 4), ...entries]);
  // The format's checksum: the default password, a fixed phrase and the content.
  const sum = createHash('sha1').update(Buffer.from('changeit', 'utf16le').swap16()).update('Mighty Aphrodite');
  return Buffer.concat([store, sum.update(store).digest()]);
}
