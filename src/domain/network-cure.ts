const CURES: [RegExp, string][] = [
  [
    /self.signed certificate|unable to (get local issuer|get issuer|verify the first) certificate/i,
    'If a private CA signed its certificate, set NODE_EXTRA_CA_CERTS to that CA’s PEM file.',
  ],
  [/altnames/, 'Use a host name that its certificate has.'],
];

/** The cure for a connection that failed with this message, where the message tells it. */
export const networkCure = (cause: string): string | undefined => CURES.find(([sign]) => sign.test(cause))?.[1];
