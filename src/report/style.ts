import { Markup } from './markup.ts';

export const STYLE = new Markup(`
:root { color-scheme: light dark; --ink: #1c2330; --soft: #566072; --page: #f4f5f8; --card: #fff; --line: #d9dde5;
  --bad: #b3261e; --wait: #8a5a00; --good: #1b6e3c; --focus: #1a5fd0; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6e9ef; --soft: #a3adbd; --page: #14171d; --card: #1d222b;
  --line: #353c49; --bad: #ff8a80; --wait: #f0c05a; --good: #6fd39a; --focus: #8ab4ff; } }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0 auto; max-width: 76rem; padding: 1.25rem 1rem 2rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.5rem; }
p { margin: .35rem 0; }
a { color: inherit; }
:focus-visible { outline: 2px solid var(--focus); outline-offset: 1px; }
code, .lines, .resources td:first-child { font-family: ui-monospace, monospace; font-size: .87rem; }
.soft, dt, thead, summary, small, label { color: var(--soft); }
dd { margin: 0; }
.totals { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .6rem; margin: 1rem 0 .6rem; }
.totals div, section, .clusters { background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.totals div, section { padding: .6rem .9rem; }
.totals div { display: grid; align-content: space-between; }
.totals dd { font-size: 1.6rem; font-weight: 650; }
section { margin: .6rem 0; border-left: 4px solid var(--tone, var(--line)); }
.due, .unknown, .error, .failed { --tone: var(--bad); }
.waiting, .held, .unclaimed, .warning { --tone: var(--wait); }
.clean, .live { --tone: var(--good); }
.verdict { color: var(--tone, var(--soft)); font-weight: 700; text-transform: uppercase; font-size: .8rem; }
.alive { color: var(--bad); font-weight: 600; }
.command, #absent { display: flex; gap: .6rem; justify-content: space-between; align-items: center; }
.command { margin: .45rem 0; padding: .4rem .6rem; background: var(--page); border-radius: 5px; }
.command code { white-space: pre-wrap; user-select: all; }

form { display: flex; flex-wrap: wrap; gap: .5rem 1rem; align-items: center; margin: 1rem 0 0; }
label { display: flex; gap: .5rem; align-items: center; white-space: nowrap; }
label:first-child { flex: 0 1 24rem; }
input { flex: 1; min-width: 0; }
button { flex: none; cursor: pointer; }
input, select, button { padding: .35rem .5rem; border: 1px solid var(--soft); border-radius: 5px; background: var(--card);
  color: var(--ink); font: inherit; }
output { margin-left: auto; }

th, td { padding: 0; text-align: left; }
.clusters, .clusters > * { display: block; }
.clusters { margin: .6rem 0; }
.clusters > * > tr { position: relative; display: grid; column-gap: .8rem; align-items: baseline;
  grid-template-columns: 6rem minmax(0, 1fr) 9rem var(--counts, 6rem) 4.5rem 5rem 4.5rem minmax(0, 1fr); padding: .4rem .8rem .4rem 2.4rem; }
.with-terminated { --counts: 6.5rem 3.5rem; }
.clusters > thead { position: sticky; top: 0; z-index: 1; background: var(--card); border-radius: 8px 8px 0 0;
  box-shadow: 0 1px var(--line); font-size: .87rem; white-space: nowrap; }
.clusters > tbody > tr { border-top: 1px solid var(--line); }
/* What is scrolled to, or takes the focus, stays clear of the sticky heading. */
.clusters > tbody :is(tr, a, summary, button) { scroll-margin-top: 3.5rem; }
.long > tbody > tr { content-visibility: auto; contain-intrinsic-size: auto 2.5rem; }
tr:has(details[open]), form[hidden] ~ * tr:target { box-shadow: inset 4px 0 var(--focus); }
tbody th a { text-decoration: none; }
tbody th a:hover { text-decoration: underline; }
small { display: block; font-weight: 400; }
.note, [data-sort=note] { padding-left: .6rem; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
th button { padding: .15rem 0; border: 0; background: none; color: inherit; }
th button::after { content: ' ↕' / ''; opacity: .5; }
[aria-sort] button { color: var(--ink); }
[aria-sort=ascending] button::after { content: ' ↑' / ''; opacity: 1; }
[aria-sort=descending] button::after { content: ' ↓' / ''; opacity: 1; }
th.more { position: absolute; clip-path: inset(50%); }
td.more { grid-column: 1 / -1; min-width: 0; }
summary { position: absolute; top: .15rem; left: .2rem; width: 2rem; padding: .25rem 0 .25rem .65rem; cursor: pointer; }
details dl { display: grid; grid-template-columns: 7.5rem minmax(0, 1fr); margin: .35rem 0; }

.resources { width: 100%; table-layout: fixed; margin: .4rem 0; border-collapse: collapse; font-size: .87rem; }
.resources :is(th, td) { padding: .25rem .6rem .25rem 0; border-top: 1px solid var(--line); vertical-align: top; }
.resources th:is(:nth-child(1), :nth-child(3)) { width: 23%; }
.resources th:nth-child(4) { width: 11%; }
.resources th:nth-child(5) { width: 11%; }
.lines { white-space: pre-line; }
tr.failed td { color: var(--tone); }

@media (max-width: 62rem) {
  .totals { grid-template-columns: repeat(auto-fit, minmax(6.2rem, 1fr)); gap: .4rem; font-size: .8rem; }
  .totals div { padding: .4rem .6rem; }
  .totals div:first-child { grid-column: span 2; }
  .clusters > * > tr { display: flex; flex-wrap: wrap; column-gap: .7rem; }
  .clusters > thead { position: static; }
  .clusters > thead > tr { padding-left: .8rem; }
  [data-sort=note] { padding: 0; }
  .clusters > thead:not(:has(button)) { display: none; }
  .verdict, tbody th, .place, .note, td.more { flex-basis: 100%; padding: 0; }
  tbody .number { font-size: .87rem; }
  .place, tbody th small { color: var(--soft); font-size: .87rem; }
  .place small { display: inline; font-size: inherit; }
  .instances::after { content: ' instances'; }
  .instances[data-value='1']::after { content: ' instance'; }
  .terminated::after { content: ' terminated'; }
  .with-terminated td.instances[data-value]::after { content: ' left'; }
  .vcpus::after { content: ' vCPUs'; }
  .cost::after { content: ' $/hour'; }
  .age::after { content: ' old'; }
  .age[data-value=''] { display: none; }
  details dl { display: block; }
  .resources thead, .resources td:empty { display: none; }
  .resources tr { display: flex; flex-wrap: wrap; border-top: 1px solid var(--line); padding: .3rem 0; }
  .resources td { border: 0; padding: 0 .6rem 0 0; }
  .resources td:first-child { flex-basis: 100%; }
}
`);
