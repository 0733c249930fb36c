import { existsSync } from 'node:fs';
import type { HostEnv } from '../settings.ts';

const BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];

/** Most of their readers take the system's CAs anyway. */
const FOR_SYSTEM_LIBRARIES = ['SSL_CERT_FILE', 'SSL_CERT_DIR', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'CARGO_HTTP_CAINFO'];
/** Node and Python's `requests` carry CAs of their own, and know of the system's only through these. */
const FOR_OWN_BUNDLES = ['NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE'];

export const systemBundle = (): string | undefined => BUNDLES.find((path) => existsSync(path));

/** The machine's settings. */
export function certificateEnv(hostEnv: HostEnv): Record<string, string> {
  // `requests` falls back on curl's variable.
  const given: HostEnv = { ...hostEnv, REQUESTS_CA_BUNDLE: hostEnv.REQUESTS_CA_BUNDLE || hostEnv.CURL_CA_BUNDLE };
  return Object.fromEntries(
    [...FOR_SYSTEM_LIBRARIES, ...FOR_OWN_BUNDLES].flatMap((name) => (given[name] ? [[name, given[name]]] : [])),
  );
}

/** Leaves out those that only name the default: a repository's tests may depend on their absence. */
export function withoutDefaults(certificates: Record<string, string>): Record<string, string> {
  const isDefault = (path: string): boolean => path === systemBundle() || /^\/etc\/ssl\/certs\/?$/.test(path);
  return Object.fromEntries(
    Object.entries(certificates).filter(([name, path]) => FOR_OWN_BUNDLES.includes(name) || !isDefault(path)),
  );
}
