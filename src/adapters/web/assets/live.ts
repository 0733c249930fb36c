// Keeps a page up to date while its `main` has `data-refresh`. Every page reads whole without it.
import { type ConfigCallbacks, Idiomorph } from 'idiomorph';

/** What the reader has opened or chosen stays as it is. */
const callbacks: ConfigCallbacks = {
  beforeAttributeUpdated: (name) => name !== 'open',
  beforeNodeMorphed: (node) => node.nodeName !== 'FORM',
};

async function refresh(main: HTMLElement): Promise<void> {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
  if (reply.status >= 500) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), 'text/html');
  const root = document.documentElement;
  const isAtEnd = scrollY > 0 && scrollY + innerHeight >= root.scrollHeight - 8;
  const isFollowing = isAtEnd && main.querySelector('.turns');
  Idiomorph.morph(main, page.querySelector('main'), { callbacks });
  document.title = page.title;
  if (isFollowing) scrollTo(0, root.scrollHeight);
}

const main = document.querySelector('main');
const stale = document.querySelector('#stale');
while (stale && main?.dataset.refresh) {
  await new Promise((wake) => setTimeout(wake, Number(main.dataset.refresh) * 1000));
  if (document.hidden || !getSelection()?.isCollapsed) continue;
  stale.textContent = await refresh(main).then(
    () => '',
    () => 'The server does not answer, so this page may be out of date.',
  );
}
