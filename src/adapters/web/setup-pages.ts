import type { ServerResponse } from 'node:http';
import { html, raw } from 'hono/html';
import { readBundle } from '../../bundles.ts';
import { notice, type Page } from './html/layout.ts';
import { prose } from './html/parts.ts';

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
  'referrer-policy': 'strict-origin',
};

/** A page needs no second request, since `setup` ends as soon as it has sent the last one. */
export async function sendPage(response: ServerResponse, status: number, { title, body }: Page): Promise<true> {
  const page = await html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Sprintwright</title>
<style>${raw(await readBundle('setup.css'))}</style>
</head>
<body><main class="stack">${body}</main></body>
</html>`;
  response.writeHead(status, HEADERS).end(String(page));
  return true;
}

interface Proposal {
  org: string | undefined;
  formUrl: string;
  publicUrl: string;
  channel: string | undefined;
  manifest: { default_events: string[]; default_permissions: Record<string, string>; hook_attributes: { url: string } };
}

export function startPage({ org, formUrl, publicUrl, channel, manifest }: Proposal): Page {
  const at = (level: string): string[] =>
    Object.entries(manifest.default_permissions).flatMap(([name, given]) => (given === level ? name : []));
  const facts = {
    Owner: `${org ?? 'Your own account'}, on ${new URL(formUrl).host}. No other account can install it.`,
    'May write': at('write').join(', '),
    'May read': at('read').join(', '),
    Hears: manifest.default_events.join(', '),
    'Webhooks go to': manifest.hook_attributes.url,
    'Run pages': publicUrl,
  };
  const relayWarning = html`<p class="callout waiting">Webhooks pass through a relay. Whoever runs it, or has that
    address, can read them, with the text of your issues.</p>`;
  return {
    title: 'Register the App',
    body: html`<h1>Register your Sprintwright App</h1>
      <p>GitHub will ask you to name it, and then send you back here. Its key is stored on this machine.</p>
      <dl class="card facts">${Object.entries(facts).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
      ${channel && relayWarning}
      <form method="post" action="${formUrl}">
        <input type="hidden" name="manifest" value="${JSON.stringify(manifest)}">
        <button class="primary">Continue on GitHub</button>
      </form>`,
  };
}

export interface Registration {
  name: string;
  installUrl: string;
  notes: string[];
  /** What is left to do after installing it. */
  steps: string[];
}

export const donePage = ({ name, installUrl, notes, steps }: Registration): Page => ({
  title: 'Registered',
  body: html`<h1>${name} is registered</h1>
    <div class="callout done">${notes.map((note) => html`<p>${prose(note)}</p>`)}</div>
    <h2>Next</h2>
    <ol class="card steps">
      <li><a class="button primary" href="${installUrl}">Install it on your repositories</a></li>
      ${steps.map((step) => html`<li>${prose(step)}</li>`)}
    </ol>`,
});

export const failurePage = (message: string): Page => notice('The App is not set up yet', message.replaceAll('`', ''));
