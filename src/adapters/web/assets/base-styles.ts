export const BASE_STYLES = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0f1218);
  --card: light-dark(#ffffff, #171b23);
  --well: light-dark(#f3f4f7, #11151c);
  --line: light-dark(#dfe2e8, #2b313d);
  --ink: light-dark(#1a1f2b, #e6e9ef);
  --quiet: light-dark(#5a6375, #9aa4b6);
  --accent: light-dark(#4741d6, #a3a5ff);
  --good: light-dark(#13733b, #5fd28c);
  --warn: light-dark(#8a5600, #ecb752);
  --bad: light-dark(#bd2430, #ff8d92);
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, monospace;
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main, .top > div { max-width: 76rem; margin: 0 auto; padding: 0 1.25rem; }
main { padding-block: 1.5rem 4rem; }
h1 { font-size: 1.55rem; line-height: 1.25; letter-spacing: -.015em; margin: 0; }
h2 { font-size: 1rem; margin: 0; }
h3 { font-size: .9rem; margin: 0; }
p { margin: .35rem 0; }
a { color: var(--accent); text-decoration: none; }
a:hover, p a { text-decoration: underline; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; border-radius: 4px; }
ol, ul { margin: 0; padding: 0; list-style: none; }
code, pre { font: .82rem/1.5 var(--mono); }
pre { margin: 0; padding: .6rem .8rem; white-space: pre-wrap; tab-size: 4; }
img { max-width: 100%; border: 1px solid var(--line); border-radius: 8px; }
button, select, .button { font: inherit; color: inherit; background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: .35rem .8rem; max-width: 100%; cursor: pointer; }
.button { display: inline-block; }
.button:hover { text-decoration: none; }
.primary { background: var(--accent); border-color: var(--accent); color: var(--card); font-weight: 600; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .5rem 1rem; text-align: right; white-space: nowrap; }
th:first-child { text-align: left; }
thead th { color: var(--quiet); font-size: .8rem; }
tbody th { font-weight: 400; }
tbody tr, tfoot tr { border-top: 1px solid var(--line); }
tfoot { font-weight: 600; }

.skip { position: absolute; left: -100vw; background: var(--card); padding: .5rem 1rem; }
.skip:focus { left: .5rem; top: .5rem; }
.top { background: var(--card); border-bottom: 1px solid var(--line); }
.top > div { display: flex; flex-wrap: wrap; align-items: center; gap: 0 1.1rem; min-height: 3.4rem; }
.top a { color: var(--quiet); padding-block: .6rem; }
.top .brand { display: flex; align-items: center; gap: .55rem; color: var(--ink); font-weight: 700; }
.top img { border: 0; border-radius: 0; }
.top form { margin-left: auto; display: flex; align-items: center; gap: .7rem; font-size: .875rem; color: var(--quiet); }
#stale { margin: 0; padding: .4rem 1rem; text-align: center; color: var(--warn); }
#stale:empty { padding: 0; }

.quiet { color: var(--quiet); font-size: .85rem; }
.prose { white-space: pre-wrap; }
.prose code { padding: .1em .3em; border-radius: 4px; background: color-mix(in srgb, var(--quiet) 13%, transparent); }
.row { display: flex; flex-wrap: wrap; align-items: center; gap: .4rem .75rem; }
.apart { justify-content: space-between; }
.stack { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; align-content: start; }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 12px; min-width: 0; }
.card > header { padding: .7rem 1rem; border-bottom: 1px solid var(--line); }
.inside, .list > li { padding: .75rem 1rem; }
.list > li + li { border-top: 1px solid var(--line); }
.scrolls { overflow-x: auto; }
.empty { margin: 0; padding: 2rem 1rem; text-align: center; color: var(--quiet); }
.notice { max-width: 32rem; margin: 4rem auto; padding: 2rem; text-align: center; justify-items: center; }
.callout { padding: .75rem 1rem; border-radius: 10px; background: color-mix(in srgb, var(--tone) 9%, var(--card)); border: 1px solid color-mix(in srgb, var(--tone) 35%, var(--card)); }

.working, .plain { --tone: var(--accent); }
.done, .pass { --tone: var(--good); }
.waiting, .interrupted { --tone: var(--warn); }
.failed, .fail { --tone: var(--bad); }
.stopped, .idle { --tone: var(--quiet); }
.badge { display: inline-flex; align-items: center; gap: .4em; padding: .05rem .6rem; border-radius: 1rem; white-space: nowrap; font-size: .8rem; font-weight: 600; color: var(--tone); background: color-mix(in srgb, var(--tone) 11%, var(--card)); }
.badge.working::before { content: ""; flex: none; width: 6px; height: 6px; border-radius: 50%; background: currentColor; }
@media (prefers-reduced-motion: no-preference) {
  .badge.working::before { animation: pulse 1.4s ease-in-out infinite; }
  @keyframes pulse { 50% { opacity: .25; } }
}

.tiles { display: grid; grid-template-columns: repeat(4, minmax(0, 1fr)); gap: 1rem; margin: 0; }
.tiles div { padding: .7rem 1rem; }
.tiles dt { color: var(--quiet); font-size: .8rem; }
.tiles dd { margin: 0; font-size: 1.3rem; font-weight: 650; font-variant-numeric: tabular-nums; }
.bar { display: block; width: 100%; height: .7rem; border-radius: 4px; background: var(--well); }
.bar rect { fill: var(--tone); }

.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)); gap: 1rem; }
.chart li { display: grid; grid-template-columns: 1.5rem 1fr 3.6rem; align-items: center; gap: .5rem; padding-block: .25rem; font-variant-numeric: tabular-nums; }
.chart b { text-align: right; white-space: nowrap; }
.key::before { content: "■ "; color: var(--tone); }
.runs li { display: grid; grid-template-columns: minmax(0, 1fr) 6.5rem 8.5rem 4.5rem 6rem; align-items: center; gap: .15rem .75rem; }
.runs a { color: inherit; font-weight: 600; }
.runs li > :nth-child(n + 4) { text-align: right; font-variant-numeric: tabular-nums; }

@media (max-width: 48rem) {
  main, .top > div { padding-inline: .75rem; }
  h1 { font-size: 1.3rem; }
  .top form span { display: none; }
  .tiles { grid-template-columns: repeat(2, minmax(0, 1fr)); gap: .6rem; }
  .tiles dd { font-size: 1.1rem; }
  .charts, #ended { order: 1; }
  th, td { padding-inline: .6rem; }
  .runs li { display: flex; flex-wrap: wrap; }
  .runs li > :first-child { flex-basis: 100%; }
  .runs li > :last-child { margin-left: auto; }
}
`;
