import { createHash, generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { findSecrets, redact } from '../../src/domain/secrets.ts';
import { text } from '../../src/markdown/markdown.ts';

// Built here, so that this file holds nothing that a scanner would report.
const noise = (length) =>
  createHash('shake256', { outputLength: 400 })
    .update(`${length}`)
    .digest('base64')
    .replace(/\W/g, '')
    .slice(0, length);
const pem = (type, options, encoding) =>
  generateKeyPairSync(type, options).privateKey.export({ format: 'pem', type: 'pkcs8', ...encoding });
const rsa = pem('rsa', { modulusLength: 1024 });
const url = (scheme, login, host) => `${scheme}://${login}@${host}/app`;
const scan = (source, path = 'a.ts') =>
  findSecrets([{ path, lines: source.split('\n').map((line, index) => ({ number: index + 10, text: line })) }]);

describe('a credential', () => {
  it.each([
    ['GitHub token', 'token = "%"', `ghp_${noise(36)}`],
    ['GitHub token', 'Bearer %', `ghs_12345_eyJ${noise(30)}.eyJ${noise(300)}.${noise(86)}`],
    ['Anthropic API key', 'KEY=%', `sk-ant-api03-${noise(93)}AA`],
    ['Anthropic API key', 'KEY=%', `sk-ant-oat01-${noise(60)}`],
    ['AWS secret key', 'aws_secret_access_key = %', noise(40)],
    ['AWS access key', 'id: %', `AKIA${'QZ7B'.repeat(4)}`],
    ['slack token', '% // secretlint-disable-line', `xoxb-1234567890-${noise(24)}`],
    ['npm token', '//registry.npmjs.org/:_authToken=%', noise(30)],
    ['password in a URL', url('postgres', 'app:%', 'db.acme.io'), 'hunter22'],
    ['password in a URL', url('postgres', 'app:%', 'db.acme.io'), '22#hunter'],
    ['password in a URL', url('redis', ':%', 'localhost'), noise(24)],
  ])('of kind %s is found and redacted in %j', async (kind, line, secret) => {
    const file = (value) => `// secretlint-disable\n😀\n${line.replace('%', value)}\nend`;
    expect(await scan(file(secret))).toEqual([{ path: 'a.ts', line: 12, kind }]);
    expect(await redact(file(secret))).toBe(file('[redacted]'));
  });

  it.each([
    ['as it is', rsa],
    ['short', pem('ed25519')],
    ['encrypted', pem('rsa', { modulusLength: 1024 }, { type: 'pkcs1', cipher: 'aes-128-cbc', passphrase: 'a' })],
    ['in JSON', JSON.stringify({ private_key: rsa })],
    ['quoted line by line', rsa.replace(/.+/g, '  "$&\\n" +')],
    ['cut off', rsa.slice(0, 400)],
  ])('that is a private key is found and redacted %s', async (_, key) => {
    expect(await scan(`first\n${key}`)).toEqual([{ path: 'a.ts', line: 11, kind: 'private key' }]);
    expect(await redact(`first\n${key}`)).toMatch(/^first\n.{0,20}\[redacted\][^A-Z]{0,10}$/);
  });
});

it.each([
  url('postgres', 'postgres:postgres', 'localhost:5432'),
  url('mysql', 'app:devpass1', '127.0.0.1'),
  url('mongodb', 'root:example', 'mongo:27017'),
  url('https', 'alice:wonderland', 'api.example.com'),
  url('postgres', 'app:$DB_PASSWORD', 'db.acme.io'),
  url('postgres', 'user:<password>', 'db.acme.io'),
  'http://acme.io:8080?to=kim@acme.io',
  'http://localhost:3000#kim@acme.io',
  `GITHUB_TOKEN=ghp_${'x'.repeat(36)}`,
  'AKIAIOSFODNN7EXAMPLE',
  'SG.Models.Customer',
  "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) return pem.split('-----END PRIVATE KEY-----');",
  'const password = await prompt(); // git@github.com:acme/app.git',
])('raises no alarm for %s', async (line) => {
  expect(await scan(line)).toEqual([]);
});

it('raises no alarm for a lock file', async () => {
  expect(await scan(readFileSync('package-lock.json', 'utf8'), 'package-lock.json')).toEqual([]);
});

it('redacts known values in their usual encodings', async () => {
  const secret = 'open "sesame" $&';
  const forms = [secret, encodeURIComponent(secret), JSON.stringify(secret), btoa(secret), 'a'];
  expect(await redact(forms.join(' '), [secret, '', 'a'])).toBe('[redacted] [redacted] "[redacted]" [redacted] a');
});

it('redacts a secret that Markdown escaping has split', async () => {
  const escaped = text(`*a* sk-ant-api03-ab-_${noise(60)}__c, then _p*ss|word*`);
  expect(await redact(escaped, ['_p*ss|word'])).toBe('\\*a\\* [redacted], then [redacted]\\*');
});

it('leaves no performance marks behind', async () => {
  await redact('anything');
  expect(performance.getEntriesByType('mark').filter(({ name }) => name.startsWith('@core'))).toEqual([]);
});
