import { existsSync } from 'node:fs';

const BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];

export const systemBundle = (): string | undefined => BUNDLES.find((path) => existsSync(path));
