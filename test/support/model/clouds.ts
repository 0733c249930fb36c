import { createHash, createHmac } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { crc32 } from 'node:zlib';
import type { RequestBody } from './request.ts';

export type Cloud = 'bedrock' | 'vertex';

export const AWS = { id: 'STANDINKEYID', secret: 'an-aws-secret-for-the-stand-in', bearer: 'a-bedrock-api-key' };
export const GOOGLE = { subject: 'a-workload-s-own-token', access: 'a-google-token-for-the-stand-in' };

const ROUTES: [Cloud, RegExp][] = [
  ['bedrock', /^POST \/model\/([^/]+)\/invoke-with-response-stream$/],
  ['vertex', /^POST \/v1\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/([^/]+):streamRawPredict$/],
];

/** Both clouds take the model in the path. */
export function cloudOf({ method, url }: IncomingMessage): { cloud: Cloud; model: string } | undefined {
  for (const [cloud, route] of ROUTES) {
    const model = route.exec(`${method} ${url}`)?.[1];
    if (model) return { cloud, model: decodeURIComponent(model) };
  }
  return undefined;
}

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();

/** AWS Signature Version 4, for a request with no query. */
function isSigned({ url = '', headers }: IncomingMessage, body: string): boolean {
  const parts =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\d+\/[\w-]+\/bedrock\/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, id, scope = '', names = '', signature] = parts.exec(headers.authorization ?? '') ?? [];
  const path = url.split('/').map(encodeURIComponent).join('/');
  const signed = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const request = ['POST', path, '', signed.join(''), names, sha256(body)].join('\n');
  const key = scope.split('/').reduce(hmac, Buffer.from(`AWS4${AWS.secret}`));
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(request)].join('\n');
  return id === AWS.id && hmac(key, text).toString('hex') === signature;
}

export const isAdmitted = (cloud: Cloud, incoming: IncomingMessage, body: string): boolean =>
  cloud === 'vertex'
    ? incoming.headers.authorization === `Bearer ${GOOGLE.access}`
    : incoming.headers.authorization === `Bearer ${AWS.bearer}` || isSigned(incoming, body);

/** These are served only through an inference profile, and their ids have no date or version. */
const BEDROCK_ID = /^(global|us|eu|jp|au)\.anthropic\.claude-(fable-5(-1)?|opus-5(-[56])?|sonnet-5(-[56])?|haiku-5-5)$/;

/** What a cloud refuses although Anthropic's own API takes it. */
export function cloudRefusalOf(cloud: Cloud, body: RequestBody): string | undefined {
  if (!body.anthropic_version) return 'anthropic_version: Field required';
  if (body.cache_control) return 'cache_control: Extra inputs are not permitted';
  if (cloud === 'bedrock' && !BEDROCK_ID.test(body.model)) return 'The provided model identifier is invalid.';
  const offered = cloud === 'vertex' ? ['custom', 'web_search_20250305'] : ['custom'];
  const tool = body.tools.find(({ type }) => type && !offered.includes(type));
  return tool && `tools: ${tool.type} is not supported`;
}

const uint32 = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
const withChecksum = (...parts: Buffer[]): Buffer => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);
const STRING_HEADER = 7;

/** One event in the binary framing in which Bedrock streams. */
export function awsFrame(event: object): Buffer {
  const headers = Buffer.concat(
    Object.entries({ ':message-type': 'event', ':event-type': 'chunk', ':content-type': 'application/json' }).flatMap(
      ([name, value]) => [
        Buffer.of(name.length),
        Buffer.from(name),
        Buffer.of(STRING_HEADER, 0, value.length),
        Buffer.from(value),
      ],
    ),
  );
  const payload = Buffer.from(JSON.stringify({ bytes: Buffer.from(JSON.stringify(event)).toString('base64') }));
  const prelude = withChecksum(uint32(16 + headers.length + payload.length), uint32(headers.length));
  return withChecksum(prelude, headers, payload);
}
