import { html } from 'hono/html';

/** Only the `html` tag makes this, and it escapes every string that is put into it. */
export type Html = ReturnType<typeof html>;

/** What is the same on every page of one request. */
export interface Frame {
  /** The path under which a browser finds the pages, with no slash at its end. */
  base: string;
  login?: string | undefined;
  seesQueues?: boolean;
}

export interface Page {
  title: string;
  body: Html;
  refreshSeconds?: number | undefined;
  /** Where its updates come from, when that is not its own address. */
  source?: string | undefined;
}

export const layout = ({ base, login, seesQueues }: Frame, { title, body, refreshSeconds, source }: Page): Html =>
  html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>${title} · Sprintwright</title>
<link rel="icon" href="${base}/assets/logo.svg">
<link rel="stylesheet" href="${base}/assets/style.css">
<script type="module" src="${base}/assets/live.js"></script>
</head>
<body>
<a class="skip" href="#main">Skip to the content</a>
<header class="top"><div>
  <a class="brand" href="${base}/"><img src="${base}/assets/logo.svg" alt="" width="24" height="24">Sprintwright</a>
  ${seesQueues && html`<a href="${base}/queues">Queues</a>`}
  ${login && html`<form method="post" action="${base}/auth/sign-out"><span>${login}</span><button>Sign out</button></form>`}
</div></header>
<p id="stale" role="status"></p>
<main id="main" class="stack" data-refresh="${refreshSeconds}" data-source="${source}">${body}</main>
</body>
</html>`;

export const notice = (title: string, text: string, link?: { href: string; label: string }): Page => ({
  title,
  body: html`<section class="card notice stack">
    <h1>${title}</h1>
    <p>${text}</p>
    ${link && html`<a class="button primary" href="${link.href}">${link.label}</a>`}
  </section>`,
});
