// Keeps a page up to date while its `main` has `data-refresh`. Every page reads whole without it.
import { type ConfigCallbacks, Idiomorph } from 'idiomorph';

const PAUSED = 'Updates are paused while text is selected.';
const NO_ANSWER = 'The server does not answer, so this page may be out of date.';
const REFUSED = 'Updates have stopped. Reload the page, and sign in if it asks.';

/** What the reader has opened or chosen stays as it is. */
const callbacks: ConfigCallbacks = {
  beforeAttributeUpdated: (name) => name !== 'open',
  beforeNodeMorphed: (node) => node.nodeName !== 'FORM',
};

const isSelecting = (): boolean => getSelection()?.isCollapsed === false;

/** Gives the reason, when the page could not be brought up to date. */
async function refresh(main: HTMLElement): Promise<string> {
  // `data-source` names the fork and turn that are shown, so that later ones do not take their place.
  const reply = await fetch(main.dataset.source || location.href, { signal: AbortSignal.timeout(30_000) });
  if (!reply.ok) return reply.status >= 500 ? NO_ANSWER : REFUSED;
  const page = new DOMParser().parseFromString(await reply.text(), 'text/html');
  if (isSelecting()) return '';
  const root = document.documentElement;
  const isAtEnd = scrollY > 0 && scrollY + innerHeight >= root.scrollHeight - 8;
  const isFollowing = isAtEnd && main.querySelector('.turns');
  Idiomorph.morph(main, page.querySelector('main'), { callbacks });
  document.title = page.title;
  if (isFollowing) scrollTo(0, root.scrollHeight);
  return '';
}

async function copy(button: Element): Promise<void> {
  const code = button.previousElementSibling;
  if (!code) return;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = 'Copied';
  } catch {
    // Without TLS a page has no clipboard.
    getSelection()?.selectAllChildren(code);
  }
}

const main = document.querySelector('main');
const stale = document.querySelector('#stale');
let trouble = '';

function sayState(): void {
  const text = main?.dataset.refresh && isSelecting() ? PAUSED : trouble;
  if (stale && stale.textContent !== text) stale.textContent = text;
}

document.addEventListener('selectionchange', sayState);
document.addEventListener('click', ({ target }) => {
  if (target instanceof Element && target.matches('.copy')) void copy(target);
});

while (main?.dataset.refresh) {
  await new Promise((wake) => setTimeout(wake, Number(main.dataset.refresh) * 1000));
  if (document.hidden || isSelecting()) continue;
  trouble = await refresh(main).catch(() => NO_ANSWER);
  sayState();
}
