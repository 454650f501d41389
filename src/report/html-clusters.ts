/** The page's table: a row for each cluster, with its details folded into it. */
import { groupBy, unique } from '../model/collections.ts';
import type { ClusterReport, ResourceReport } from '../model/report.ts';
import { scopeKey } from '../model/scope.ts';
import { reaperCommand } from '../model/shell.ts';
import { countsInWords, nounOf, plural } from '../model/words.ts';
import { costCell, costInWords, countCell, resourcesLeft, type Row } from './figures.ts';
import { html, type Markup } from './markup.ts';
import { notesOf } from './notes.ts';
import {
  VERDICT_ORDER,
  actionGroups,
  cluesInWords,
  deletedOf,
  hasSignOfLife,
  isAwaitingEnforcement,
  reasonInWords,
  since,
  stateInWords,
  tagsInWords,
  tagsOf,
  teardownInWords,
  totalOf,
  unstickInWords,
} from './sentences.ts';

/** Past this, the browser lays out only the rows in view, and resources are plain lines: their cells were most of the page. */
const MOST_IN_FULL = 200;
const MOST_NOTES = 2;

const RESOURCE_HEADINGS = ['Resource', 'What', 'Name', 'Age', 'List price', 'Action'];

function priceOf({ costPerHour, partlyPriced }: ResourceReport): string {
  if (costPerHour === undefined) return '';
  return costPerHour === null ? 'no price' : `$${Number(costPerHour.toFixed(5))}${partlyPriced ? '+' : ''}/h`;
}

function cellsOf(resource: ResourceReport, now: number): string[] {
  const { id, kind, name = '', instanceType, state, createdAt, action, reason } = resource;
  // The state and the price are from before the pass acted.
  const isLeft = action !== 'deleted';
  return [
    id,
    [instanceType ?? nounOf(kind), isLeft && state].filter(Boolean).join(', '),
    name,
    createdAt ? `${since(createdAt, now)} old` : '',
    isLeft ? priceOf(resource) : '',
    [action !== 'none' && action, reason && reasonInWords(reason)].filter(Boolean).join(': '),
  ];
}

const resourceLines = (resources: ResourceReport[], now: number): Markup =>
  html`<p class="lines">${resources.map((one) => html`${cellsOf(one, now).filter(Boolean).join(' · ')}&#10;`)}</p>`;

const resourceTable = (resources: ResourceReport[], now: number): Markup =>
  html`<table class="resources">
    <thead>
      <tr>
        ${RESOURCE_HEADINGS.map((heading) => html`<th>${heading}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${resources.map(
        (one) =>
          html`<tr class="${one.action}">
            ${cellsOf(one, now).map((cell) => html`<td>${cell}</td>`)}
          </tr>`,
      )}
    </tbody>
  </table>`;

/** The stored results keep only as many of a cluster's resources as they have room for. */
const countOfResources = (row: ClusterReport): number => totalOf(row.leaked) + totalOf(deletedOf(row));

function resourcesInWords(row: ClusterReport): string[] {
  const [listed, counted] = [row.resources.length, countOfResources(row)];
  if (listed >= counted) return actionGroups(row.resources).map(({ summary }) => `${summary}.`);
  return [
    ...(totalOf(deletedOf(row)) > 0 ? [`Deleted ${countsInWords(deletedOf(row))}.`] : []),
    `This page lists ${listed} of its ${plural(counted, 'resource')}; explain lists all that can be read.`,
  ];
}

function detailsOf(row: Row, now: number, isLong: boolean): Markup {
  const sentences = [
    stateInWords(row, now),
    teardownInWords(row),
    ...resourcesInWords(row),
    unstickInWords(row),
    costInWords(row.figures.cost),
  ];
  const clues = cluesInWords(row.clues ?? { newestLaunch: null, vpcs: [], tags: tagsOf(row), signsOfLife: [] }, now);
  return html`<details>
    <summary aria-label="Details of ${row.infraID}"></summary>
    <p>${sentences.filter(Boolean).join(' ')}</p>
    ${
      clues.length > 0 &&
      html`<dl>
        ${clues.map(
          ([label, text]) =>
            html`<dt>${label}</dt>
              <dd>${text}</dd> `,
        )}
      </dl>`
    }
    <p class="command"><code>${row.nextCommand ?? reaperCommand('explain', row.infraID)}</code></p>
    ${
      row.disownCommand &&
      html`<p class="soft">If it is someone else's:</p>
        <p class="command"><code>${row.disownCommand}</code></p>`
    }
    ${row.resources.length > 0 && (isLong ? resourceLines : resourceTable)(row.resources, now)}
  </details>`;
}

/** What the filter searches: the cluster's own data, and none of the page's wording. */
function searchText(row: Row): string {
  const { infraID, hostedCluster, verdict, reason, clues, resources } = row;
  const data = [
    ...[infraID, hostedCluster, scopeKey(row), verdict, reason],
    ...[hasSignOfLife(row) && 'sign of life', isAwaitingEnforcement(row) && 'not enforced'],
    ...(clues?.vpcs ?? []),
    ...tagsInWords(tagsOf(row)),
    ...resources.flatMap((one) => [one.id, one.name, one.instanceType ?? one.kind, one.state]),
    ...resources.flatMap(({ action, reason }) => (action === 'failed' ? [action, reason] : [])),
  ];
  return unique(data.filter((text) => typeof text === 'string'))
    .join(' ')
    .toLowerCase();
}

/** That of its oldest instance, as at a terminal, or else of its oldest other resource. */
function ageCell(row: Row, now: number): Markup {
  const left = resourcesLeft(row);
  const oldest = row.figures.oldest ?? left.flatMap(({ createdAt }) => createdAt ?? []).sort()[0];
  const mayBeOlder = left.length < totalOf(row.leaked);
  if (!oldest) {
    const isUnread = row.verdict === 'unknown' || totalOf(row.leaked) > 0;
    return html`<td class="number age" data-value="">${isUnread ? '?' : '-'}</td>`;
  }
  return html`<td class="number age" data-value="${now - Date.parse(oldest)}">
    ${since(oldest, now)}${mayBeOlder && '+'}
  </td>`;
}

/** Notes sort by the time that they name: when the cluster is due, or its last launch. */
function timeInNote({ verdict, reapAfter, clues }: Row): number | undefined {
  const time = verdict === 'due' || verdict === 'waiting' ? reapAfter : clues?.newestLaunch;
  return time ? Date.parse(time) : undefined;
}

interface Layout {
  isLong: boolean;
  /** There is a column for the instances that the pass terminated. */
  hasTerminated: boolean;
}

function clusterRow(row: Row, name: string, now: number, { isLong, hasTerminated }: Layout): Markup {
  const { terminated, instances, vcpus, cost } = row.figures;
  const anchor = new URLSearchParams({ cluster: name }).toString();
  // VPCs and tags are in the details.
  const notes = notesOf({ ...row, clues: row.clues && { ...row.clues, vpcs: [], tags: {} } }, now);
  return html`<tr
    id="${anchor}"
    class="${row.verdict}"
    data-cost="${cost.perHour}"
    data-unpriced="${cost.unpriced}"
    data-name="${row.infraID}"
    data-place="${scopeKey(row)}"
    data-text="${searchText(row)}"
  >
    <td class="verdict" data-value="${VERDICT_ORDER.indexOf(row.verdict)}">${row.verdict}</td>
    <th scope="row"><a href="#${anchor}">${row.infraID}</a> <small>${row.hostedCluster}</small></th>
    <td class="place">${row.account} <small>${row.region}</small></td>
    ${hasTerminated && html`<td class="number terminated" data-value="${terminated}">${terminated}</td>`}
    <td class="number instances" data-value="${instances}">${countCell(instances, row)}</td>
    <td class="number vcpus" data-value="${vcpus}">${countCell(vcpus, row)}</td>
    <td class="number cost" data-value="${cost.perHour}">${costCell(cost)}</td>
    ${ageCell(row, now)}
    <td class="note ${hasSignOfLife(row) && 'alive'}" data-value="${timeInNote(row)}">
      ${notes.slice(0, MOST_NOTES).join('; ')}
    </td>
    <td class="more">${detailsOf(row, now, isLong)}</td>
  </tr>`;
}

/** The script shows these. A page with no rows has them too, for a link to a cluster that is gone. */
export const controls = (rows: Row[]): Markup =>
  html`<form role="search" autocomplete="off" hidden>
      <label>Filter <input type="search" name="q" placeholder="name, account, tag or instance ID" /></label>
      <label
        >Verdict
        <select name="verdict">
          <option value="">all</option>
          ${unique(rows.map(({ verdict }) => verdict)).map((verdict) => html`<option>${verdict}</option>`)}
        </select></label
      >
      <output class="soft"></output>
    </form>
    <section id="absent" class="warning" hidden><p role="alert"></p></section>`;

export function clusterTable(rows: Row[], now: number): Markup {
  const isLong = rows.length > MOST_IN_FULL;
  const hasTerminated = rows.some(({ figures }) => figures.terminated > 0);
  const namesakes = groupBy(rows, ({ infraID }) => infraID);
  const nameOf = (row: Row): string =>
    namesakes.get(row.infraID)?.length === 1 ? row.infraID : `${row.infraID} ${scopeKey(row)}`;
  return html`<table class="clusters ${isLong && 'long'} ${hasTerminated && 'with-terminated'}" aria-label="Clusters">
    <thead>
      <tr>
        <th data-sort="verdict">Verdict</th>
        <th data-sort="cluster">Cluster</th>
        <th data-sort="account">Account, region</th>
        ${hasTerminated && html`<th data-sort="terminated" class="number">Terminated</th>`}
        <th data-sort="instances" class="number">${hasTerminated ? 'Left' : 'Instances'}</th>
        <th data-sort="vcpus" class="number">vCPUs</th>
        <th data-sort="cost" class="number">$/hour</th>
        <th data-sort="age" class="number">Age</th>
        <th data-sort="note">Note</th>
        <th class="more">Details</th>
      </tr>
    </thead>
    <tbody>
      ${rows.map((row) => clusterRow(row, nameOf(row), now, { isLong, hasTerminated }))}
    </tbody>
  </table>`;
}
