import type { Mutant } from './list.ts';

const [RUNNING, PEERS, HOLDS] = ['unit/still-running', 'unit/peer-ledger', 'unit/wrong-holds'];

/** The rules for a running cluster that looks dead. */
export const STILL_RUNNING: Mutant[] = [
  ['the home namespace', 'pass/store/ledger', 'wrongHome && reading.writer', 'false', 'unit/home'],
  ['another infraID', 'plan/holds/control-plane-alive', 'if (heir) {', 'if (false) {', RUNNING],
  ['a launch in an outage', 'ledger/signs', 'late ?? launchFromOutage(record, observation)', 'late', RUNNING],
  ['an unknown hold', 'plan/holds/index', '  unknownHold,\n', '', RUNNING],
  ['an unknown hold is kept', 'ledger/transition', ', ...unknownHolds(record)]', ']', RUNNING],
  ['a late trail', 'pass/read/trail', 'whyTrailIsLate(trail, listening, at)', 'undefined', RUNNING],
  ['a busy trail is never idle', 'plan/cloudtrail', 'isWhole ? IDLE_FOR', 'true ? IDLE_FOR', RUNNING],
  [
    'an idle trail must reach past the stop',
    'plan/cloudtrail',
    'Math.max(since + POLLS_WITHIN, ',
    'Math.max(',
    RUNNING,
  ],
  ['two Karpenters side by side', 'plan/cloudtrail', 'caller !== poll.caller &&', 'false &&', RUNNING],
  ['a balancer that serves others', 'plan/keep', '!going.has(id)', 'false', RUNNING],
  ["a balancer's groups", 'plan/keep', '[id, ...(traffic?.groups ?? [])]', '[id]', RUNNING],
  [
    'unreadable targets',
    'pass/read/observe',
    'await cloud.trafficOf(resource)',
    'await cloud.trafficOf(resource).catch(() => ({ targets: [], groups: [] }))',
    RUNNING,
  ],
  ["a peer's ledger", 'plan/ownership/foreign', ' ?? peersLedger(...facts)', '', PEERS],
  ['an unreadable ledger, by hand', 'plan/ownership/clues', 'if (unread) {', 'if (false) {', PEERS],
  ['an unreadable ledger, by tag', 'plan/verdict', 'claimedBy?.failure &&', 'false &&', PEERS],
  ['a stopping API has a minute', 'ledger/signs', 'API_STOPS_WITHIN = MINUTE', 'API_STOPS_WITHIN = 60 * MINUTE', HOLDS],
  ['a stopping API misses two probes', 'plan/grace', '+ SILENCE_AFTER_STOPPING', '+ 0', HOLDS],
].map(([name, file, find, put, test]) => ({ name: `running: ${name}`, file: `src/${file}.ts`, find, put, test }));
