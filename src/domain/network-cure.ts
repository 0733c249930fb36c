import { messageOf } from './problem.ts';

const CURES: [RegExp, string][] = [
  [
    /self.signed certificate|unable to (get local issuer|get issuer|verify the first) certificate/i,
    'If a private CA signed its certificate, set NODE_EXTRA_CA_CERTS to that CA’s PEM file.',
  ],
  [/Proxy response \(407\)/, 'Put the proxy’s login in HTTPS_PROXY, as http://USER:PASSWORD@HOST:PORT.'],
  [/Proxy response/, 'Have the proxy allow that host, or name it in NO_PROXY.'],
  [/altnames/, 'Use a host name that its certificate has.'],
];

/** The cure for a connection that failed, where the error or one of its causes tells it. */
export function networkCure(error: unknown): string | undefined {
  const cure = CURES.find(([sign]) => sign.test(messageOf(error)))?.[1];
  return cure ?? (error instanceof Error && error.cause ? networkCure(error.cause) : undefined);
}
