import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** A new CA, and a server's certificate from it for `names` and 127.0.0.1. Gives the paths of their PEM files. */
export function makePrivateCa(dir: string, names: string[]): { ca: string; cert: string; key: string } {
  mkdirSync(dir, { recursive: true });
  const [ca, caKey, cert, key] = ['ca', 'ca-key', 'cert', 'key'].map((name) => join(dir, `${name}.pem`));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' ');
  const make = (...args: string[]) => execFileSync('openssl', [...request, ...args], { stdio: 'pipe' });
  make('-subj', '/CN=A private CA', '-addext', 'keyUsage=critical,keyCertSign', '-keyout', caKey, '-out', ca);
  make(
    ...['-subj', '/CN=A server', '-CA', ca, '-CAkey', caKey, '-keyout', key, '-out', cert],
    ...['-addext', 'basicConstraints=CA:FALSE'],
    ...['-addext', `subjectAltName=${[...names.map((name) => `DNS:${name}`), 'IP:127.0.0.1']}`],
  );
  return { ca, cert, key };
}
