/**
 * Sorting, filtering, links and copying for the page, which is whole without them. The address after `#` is the only
 * state: a control changes the address, and `show` makes the page match it. So reloading, sharing and Back all work.
 * The policy allows this script by its hash, so it must hold nothing from a report.
 */
export const SCRIPT = `
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const form = one('form');
const rows = all('.clusters > tbody > tr');
const headings = all('th[data-sort]');
const names = new Intl.Collator('en', { numeric: true });
const currentView = () => new URLSearchParams(location.hash.slice(1));
let sortedBy = '';
let isTyping = false;

// A link names the account and region too if, when it was made, two clusters had the infraID.
const isNamed = ({ dataset }, name) => name === dataset.name || name === dataset.name + ' ' + dataset.place;

function matches(row, view) {
  const words = (view.get('q') ?? '').toLowerCase().split(/\\s+/);
  return row.className === (view.get('verdict') || row.className) && words.every((word) => row.dataset.text.includes(word));
}

function reorder(sort) {
  const heading = headings.find(({ dataset }) => dataset.sort === sort.replace(/^-/, ''));
  const sign = sort.startsWith('-') ? -1 : 1;
  for (const each of headings) each.ariaSort = each !== heading ? null : sign > 0 ? 'ascending' : 'descending';
  const keyed = rows.map((row) => {
    const cell = heading && row.cells[heading.cellIndex];
    return { row, key: cell ? (cell.dataset.value ?? cell.textContent.trim()) : '' };
  });
  const compare = heading?.matches('.number') ? (a, b) => a - b : names.compare;
  // What is not known goes last in both directions.
  keyed.sort((a, b) => (a.key === '') - (b.key === '') || sign * compare(a.key, b.key));
  one('.clusters > tbody')?.replaceChildren(...keyed.map(({ row }) => row));
  sortedBy = sort;
}

function summaryOf(shown) {
  const total = (key) => shown.reduce((sum, row) => sum + Number(row.dataset[key] ?? 0), 0);
  const count = shown.length + ' of ' + rows.length + ' shown';
  if (shown.length === rows.length || total('cost') === 0) return count;
  const cost = total('cost') < 0.005 ? '<$0.01' : '$' + total('cost').toFixed(2);
  return count + ': ' + cost + ' an hour' + (total('unpriced') ? ', ' + total('unpriced') + ' not fully priced' : '');
}

function show(view) {
  const [q, verdict, sort] = ['q', 'verdict', 'sort'].map((key) => view.get(key) ?? '');
  const opened = view.getAll('cluster');
  // Or a reload would go back to where the page was scrolled, in place of the cluster.
  history.scrollRestoration = opened.length > 0 ? 'manual' : 'auto';
  if (form.q.value !== q) form.q.value = q;
  form.verdict.value = verdict;
  if (form.verdict.selectedIndex < 0) form.verdict.add(new Option(verdict, verdict, false, true));
  for (const row of rows) {
    const isOpen = opened.some((name) => isNamed(row, name));
    one('details', row).open = isOpen;
    // Its verdict may have changed since the link was made.
    row.hidden = !isOpen && !matches(row, view);
  }
  if (sort !== sortedBy) reorder(sort);
  const shown = rows.filter((row) => !row.hidden);
  one('output').textContent = summaryOf(shown);
  one('.clusters')?.toggleAttribute('hidden', shown.length === 0);

  const absent = opened.filter((name) => !rows.some((row) => isNamed(row, name)));
  const asked = [q.trim() && 'matches “' + q.trim() + '”', verdict && 'is ' + verdict].filter(Boolean).join(' and ');
  const sentences = absent.map((name) => '“' + name + '” is not in this report. It may have been reaped.');
  if (asked && shown.length === 0) sentences.push('No cluster in this report ' + asked + '.');
  one('#absent p').textContent = sentences.join(' ');
  one('#absent').hidden = sentences.length === 0;
}

// Back undoes a step. Each change is one, except that the letters of a filter are one together.
function go(view, isStep = true) {
  const address = '#' + new URLSearchParams([...view].filter(([, value]) => value));
  history[isStep && address !== (location.hash || '#') ? 'pushState' : 'replaceState'](null, '', address);
  isTyping = false;
  show(view);
}

function keepOpen(view, kept) {
  const opened = view.getAll('cluster').filter((name) => kept.some((row) => isNamed(row, name)));
  view.delete('cluster');
  for (const name of opened) view.append('cluster', name);
  return view;
}

function filter(q, verdict, isStep) {
  const view = currentView();
  view.set('q', q);
  view.set('verdict', verdict);
  go(keepOpen(view, rows.filter((row) => matches(row, view))), isStep);
}

// As much of it as fits, and its name in any case. Tab goes on from the name into the details.
function reveal(target) {
  const name = target?.querySelector('a');
  for (const part of [target, name]) part?.scrollIntoView({ block: 'nearest' });
  name?.focus({ preventScroll: true });
}

function follow() {
  const view = currentView();
  isTyping = false;
  show(view);
  const last = view.getAll('cluster').at(-1);
  reveal(one('#absent').hidden ? rows.find((row) => isNamed(row, last)) : one('#absent'));
}

function button(content, onclick) {
  const element = Object.assign(document.createElement('button'), { onclick });
  element.append(...content);
  return element;
}

for (const heading of headings) {
  const key = heading.dataset.sort;
  const [first, second] = heading.matches('.number') ? ['-' + key, key] : [key, '-' + key];
  heading.append(button(heading.childNodes, () => {
    const view = currentView();
    view.set('sort', sortedBy === first ? second : first);
    go(view);
    if (one('.clusters').getBoundingClientRect().top < 0) one('.clusters').scrollIntoView();
  }));
}
for (const command of all('.command code'))
  command.after(button(['Copy'], ({ target }) => {
    // Plain HTTP has no navigator.clipboard.
    getSelection().selectAllChildren(command);
    target.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl+C';
    target.onblur = () => (target.textContent = 'Copy');
  }));
one('#absent').append(button(['Clear'], () => {
  filter('', '');
  form.q.focus();
}));

addEventListener('click', (event) => {
  const control = event.target.closest('a, summary');
  if (!control || (control.href && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
  event.preventDefault();
  const row = control.closest('tr');
  if (!row) return one(control.hash).focus();
  const view = keepOpen(currentView(), rows.filter((other) => other !== row));
  if (control.href || !one('details', row).open) view.append('cluster', new URLSearchParams(row.id).get('cluster'));
  go(view);
  if (control.href) reveal(row);
});
form.addEventListener('input', ({ target }) => {
  const isLetter = target === form.q && form.q.value !== '';
  filter(form.q.value, form.verdict.value, !(isTyping && isLetter));
  isTyping = isLetter;
});
form.addEventListener('submit', (event) => event.preventDefault());
addEventListener('hashchange', follow);
// The browser takes the focus away when it goes to the address's row, which is after this script has run.
addEventListener('load', follow);
form.hidden = rows.length === 0;
follow();
`;
