import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { systemBundle } from '../../sandbox/network/registries.ts';
import type { HostEnv } from '../../sandbox/settings.ts';

const bodiesOf = (pem: string): string[] =>
  (pem.match(/(?<=-----BEGIN CERTIFICATE-----)[^-]+/g) ?? []).map((body) => body.replace(/\s/g, ''));

/** Each in base64. A file that cannot be read has none, as for Node. */
export function certificatesIn(path: string | undefined): string[] {
  try {
    return bodiesOf(readFileSync(path ?? '', 'utf8'));
  } catch {
    return [];
  }
}

/** The CAs that this machine trusts. */
export function trustedBy(env: HostEnv): string[] {
  const system = certificatesIn(env.SSL_CERT_FILE || systemBundle());
  const base = system.length > 0 ? system : bodiesOf(rootCertificates.join('\n'));
  return [...new Set([...base, ...certificatesIn(env.NODE_EXTRA_CA_CERTS)])];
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
