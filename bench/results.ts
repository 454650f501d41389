/** Medians, and the Markdown that the benchmark prints. */
import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { tool } from '../test/support/e2e/tools.ts';
import { NOTIFY_EVERY } from './kube/cluster.ts';
import { COMMANDS } from './measure/commands.ts';

const COLUMNS = {
  lastTermination: 'last termination, s',
  wall: 'whole pass, s',
  cpu: 'CPU s',
  serverCPU: "API server's CPU s",
  mib: 'peak MiB',
  kubeMB: 'MB from Kubernetes',
  awsMB: 'MB from AWS',
  calls: 'AWS calls',
};

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

const figuresOf = (run) => Object.keys(run).filter((key) => Number.isFinite(run[key]));

export const medians = (runs) =>
  Object.fromEntries(figuresOf(runs[0]).map((key) => [key, median(runs.map((run) => run[key]))]));

const number = (value) =>
  value?.toLocaleString('en-US', { maximumFractionDigits: value < 2 ? 2 : value < 100 ? 1 : 0 }) ?? '';

/** Padded as Prettier would, so that it can be pasted as it is. */
function table(head, rows) {
  if (rows.length === 0) return undefined;
  const widths = head.map((title, n) => Math.max(3, title.length, ...rows.map((row) => row[n].length)));
  const line = (cells) => `| ${cells.map((cell, n) => cell.padEnd(widths[n])).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

export function describeRun(run) {
  const figures = figuresOf(run).map((key) => `${key} ${number(run[key])}`);
  const actions = Object.entries(run.actions ?? {}).map(([action, count]) => `${count} ${action}`);
  return [figures.join(', '), actions.join(', ')].filter(Boolean).join('; ');
}

const versionOf = (name) => `${name} ${/\d+\.\d+\.\d+/.exec(execFileSync(tool(name), ['--version']))[0]}`;

export const describeSetting = ({ tagKeysPage, load, scale }) =>
  `${availableParallelism()} cores of ${cpus()[0].model.trim()} with ${Math.round(totalmem() / 2 ** 30)} GiB, ` +
  `load ${number(load)} at the start. Node ${process.versions.node}, ${versionOf('kube-apiserver')}, ${versionOf('etcd')}\n` +
  `with progress notifications every ${NOTIFY_EVERY} unless a case says otherwise, ` +
  `${process.env.HYPERSHIFT_CRDS ? "HyperShift's own CRDs" : "stand-ins for HyperShift's CRDs"}, ` +
  `${tagKeysPage} tag keys a page.${scale === 1 ? '' : ` The fleets are ${scale} of the sizes named.`}`;

const boundOf = ({ least, most }) =>
  least === undefined ? (most === undefined ? '' : `at most ${most}`) : `at least ${least}`;

export const casesTable = (cases) =>
  table(
    ['case', 'figure', 'measured', 'bound'],
    cases.flatMap(({ name, about, figures }) =>
      figures.map((one, n) => [n === 0 ? `\`${name}\`: ${about}` : '', one.what, number(one.value), boundOf(one)]),
    ),
  );

export const passesTable = (results) =>
  table(
    ['one pass', ...Object.values(COLUMNS)],
    [...results]
      .filter(([, result]) => 'wall' in result)
      .map(([name, result]) => [`\`${name}\``, ...Object.keys(COLUMNS).map((key) => number(result[key]))]),
  );

export function commandsTable(results) {
  const [small, large] = [results.get('commands-100'), results.get('commands-1000')];
  if (!small || !large) return undefined;
  const cells = (command, result) => [result[`${command} seconds`], result[`${command} CPU`]].map(number);
  return table(
    ['command', 'seconds at 100', 'CPU at 100', 'seconds at 1,000', 'CPU at 1,000'],
    Object.keys(COMMANDS).map((command) => [`\`${command}\``, ...cells(command, small), ...cells(command, large)]),
  );
}

export const shortfalls = (cases) =>
  cases.flatMap(({ name, figures }) =>
    figures
      .filter(({ value, least = -Infinity, most = Infinity }) => value < least || value > most)
      .map((one) => `${name}: ${one.what}: ${number(one.value)}, and should be ${boundOf(one)}`),
  );
