import { Problem } from '../../domain/problem.ts';
import { certificatesIn } from '../../workspace/environment/toolchains/trust.ts';
import type { Check } from './finding.ts';

/** Says what the other checks went through. It has nothing to say on a machine with no proxy. */
export async function checkNetwork(): ReturnType<Check> {
  const { HTTPS_PROXY: proxy, NO_PROXY: direct = '', NODE_EXTRA_CA_CERTS: ca } = process.env;
  if (ca && certificatesIn(ca).length === 0) {
    throw new Problem(`NODE_EXTRA_CA_CERTS names ${ca}, where no certificate can be read. Give a CA’s PEM file.`);
  }
  if (!proxy) return '';
  const names = direct.split(',').filter((name) => !/^[.[]/.test(name));
  return `All goes through ${new URL(proxy).origin}, except to ${names.join(', ')}.`;
}
