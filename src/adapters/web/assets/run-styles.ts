export const RUN_STYLES = `
.columns { display: grid; grid-template-columns: 19rem minmax(0, 1fr); gap: 1rem; align-items: start; }
.columns > aside { grid-area: 1 / 1; }
.tabs { display: flex; border-bottom: 1px solid var(--line); }
.tabs a { padding: .6rem .9rem; color: var(--quiet); white-space: nowrap; border-bottom: 2px solid transparent; margin-bottom: -1px; }
.tabs [aria-current] { color: var(--ink); font-weight: 600; border-color: var(--accent); }

.family { padding: .4rem; }
.family ul { margin-left: .7rem; padding-left: .3rem; border-left: 1px solid var(--line); }
.family a, .timeline a { display: flex; justify-content: space-between; align-items: center; gap: .5rem; padding: .2rem .5rem; border-radius: 6px; }
.family small { display: block; }
.family [aria-current], .timeline [aria-current] { background: color-mix(in srgb, var(--accent) 11%, var(--card)); font-weight: 600; }
.timeline { padding: .75rem 1rem .25rem; }
.timeline > li { position: relative; padding: 0 0 .55rem 1.5rem; font-size: .9rem; }
.timeline > li::before { content: ""; position: absolute; left: 0; top: .3rem; width: .75rem; height: .75rem; border-radius: 50%; background: var(--tone); }
.timeline > li:not(:last-child)::after { content: ""; position: absolute; left: calc(.375rem - 1px); top: 1.25rem; bottom: -.1rem; border-left: 2px solid var(--line); }
.timeline .bar { height: 4px; margin-block: .15rem; }
.timeline a { margin-inline: -.5rem; font-size: .85rem; }
.timeline em { font-style: normal; font-size: .8rem; color: var(--tone); }

.turns > li { display: grid; grid-template-columns: 2rem minmax(0, 1fr); padding: .4rem 1rem; }
.turns > li > span { padding-top: .3rem; white-space: nowrap; font-variant-numeric: tabular-nums; }
.turns .stack, .tight { gap: .4rem; }
.turns p { margin: .15rem 0; }
.fold { border: 1px solid var(--line); border-radius: 8px; background: var(--well); }
.fold > summary, .fold > .head { display: flex; align-items: center; gap: .6rem; padding: .35rem .7rem; font-size: .85rem; }
.fold > summary { cursor: pointer; list-style: none; }
.fold > summary::-webkit-details-marker { display: none; }
.fold > summary::before { content: "›"; color: var(--quiet); font-weight: 700; }
.fold[open] > summary::before { rotate: 90deg; }
.fold b { white-space: nowrap; }
.fold summary code { flex: 1; min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.fold[open] summary code { white-space: normal; }
.fold > :not(summary, .head) { border-top: 1px solid var(--line); }
.fold:has(.thought), .fold:has(.thought) > * { border: 0; padding: .25rem 0 0; background: none; color: var(--quiet); }
.fold > img { display: block; border-width: 1px 0 0; border-radius: 0 0 8px 8px; }
.diff { background: var(--card); font: .8rem/1.55 var(--mono); border-radius: 0 0 8px 8px; overflow: hidden; }
.diff > * { display: grid; grid-template-columns: auto 1.3rem minmax(0, 1fr); text-decoration: none; white-space: pre-wrap; tab-size: 4; }
.diff > ::before { content: attr(data-line); text-align: right; color: var(--quiet); }
.diff > [data-line]::before { width: 2.8rem; }
.diff i { font-style: normal; text-align: center; user-select: none; }
.diff ins { background: color-mix(in srgb, var(--good) 13%, var(--card)); }
.diff del { background: color-mix(in srgb, var(--bad) 12%, var(--card)); }
.diff .hunk { color: var(--quiet); background: color-mix(in srgb, var(--accent) 7%, var(--card)); }
.count { color: var(--tone); font-weight: 600; white-space: nowrap; }
.shots { display: grid; grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr)); gap: 1rem; }
.jump { display: none; }

@media (max-width: 56rem) {
  .columns { grid-template-columns: minmax(0, 1fr); }
  .columns > aside { grid-area: auto; }
  .tabs a { flex: 1; padding-inline: .25rem; text-align: center; font-size: .9rem; }
  .jump { display: block; }
  .timeline a, .family a { padding-block: .45rem; }
  .fold > summary { padding-block: .55rem; }
  .turns > li { grid-template-columns: 1.7rem minmax(0, 1fr); padding-left: .6rem; }
}
`;
