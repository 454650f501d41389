import pMap from 'p-map';
import { sameJSON } from '../../model/collections.ts';
import { Failure, attempt, ifFound, isFailure } from '../../model/failure.ts';
import type { Kube } from '../../model/ports.ts';
import type { ClusterRecord } from '../../model/record.ts';
import type { Results } from '../../model/report.ts';
import { toTime } from '../../model/values.ts';
import { eventsBetween, newDeletions, newUnstuck } from '../../ledger/events.ts';
import { advanceLedger, withLastSeen, type LastSeen } from '../../ledger/advance.ts';
import { unfinishedIfMayLaunch, withConditions } from '../../ledger/conditions.ts';
import { teardownSerials } from '../../ledger/teardowns.ts';
import { transition } from '../../ledger/transition.ts';
import { recordedAt } from '../../outcome/results.ts';
import { damageOf } from '../../model/stored/record.ts';
import { isLiveIn, type Controllers, type Fleet, type Records, type Snapshot } from '../../model/snapshot.ts';
import { auditDeletion, auditUnstuck } from '../delete/audit.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import { readControllers } from '../read/controllers.ts';
import { readFleet } from '../read/fleet.ts';
import { readReappeared } from '../read/reappeared.ts';
import { loadResults } from './results.ts';
import { canHaveHome, whyNotHome } from '../../ledger/home.ts';
import { recallFor } from './archive.ts';

interface Reading {
  /** A CRD that is not installed is an empty ledger. */
  optional?: boolean;
  /** Both can lead to a deletion, so both must run from the home namespace. A pass also gives new records that home. */
  writer?: 'pass' | 'adoption';
  lastSeen?: LastSeen[];
  /** The infraIDs or `namespace/name`s whose records are wanted even if they are archived. */
  targets?: string[];
}

/** The ClusterRecords that are not archived, and the fleet that they were brought up to date with. */
export class Ledger {
  /** Records whose update could not be stored. Nothing is deleted on their word. */
  readonly unsaved = new Set<string>();
  /** A write of something to be counted failed, and may have landed all the same. */
  mayLackDeletions = false;
  /** When the last pass for all clusters started. */
  readonly lastPassAt: number | undefined;
  /** As they should be, given all that this pass knows. */
  readonly records: Records;

  private constructor(
    private readonly pass: Pass,
    readonly fleet: Fleet,
    private readonly controllers: Controllers,
    /** As the API server has them. */
    readonly stored: Records,
    /** What the last pass stored, if it could be read. */
    readonly lastResults: Results | undefined,
    private readonly reading: Reading,
  ) {
    this.lastPassAt = lastResults && !lastResults.isPartial ? Date.parse(lastResults.report.startedAt) : undefined;
    const known = new Map(stored);
    for (const seen of reading.lastSeen ?? []) {
      const record = withLastSeen(known.get(seen.infraID), seen, fleet.identity, pass.clock.now());
      if (record) known.set(seen.infraID, record);
    }
    this.records = advanceLedger(this.snapshot(known), Date.parse(recordedAt(lastResults) ?? '') || 0);
  }

  /** Reads everything and writes nothing. */
  static async read(pass: Pass, reading: Reading = {}): Promise<Ledger> {
    const { optional = false, targets = [] } = reading;
    pass.progress('reading the management cluster');
    const { kube, settings } = pass;
    const list = kube.records();
    const [identity, found, results] = await Promise.all([
      kube.identity(),
      optional ? ifFound(list) : list,
      attempt(loadResults(kube, settings.namespace)),
    ]);
    if (!found)
      pass.log.info({}, 'the ClusterRecord CRD is not installed, so clusters that are already gone have no proof');
    const wrongHome = whyNotHome(found ?? [], identity, settings.namespace);
    if (wrongHome && reading.writer) throw wrongHome;
    if (wrongHome) pass.warn('settings', wrongHome);
    const lastResults = results instanceof Failure ? undefined : results;
    let fleet = await readFleet(pass, identity);
    const stored = new Map(found?.map((record) => [record.spec.infraID, record]));
    const recalled = found ? await recallFor(pass, targets, fleet, stored) : [];
    for (const record of recalled) stored.set(record.spec.infraID, record);
    // The fleet must be newer than every record.
    if (recalled.length > 0) fleet = await readFleet(pass, identity);
    pass.warnOfSkew();
    for (const record of stored.values()) {
      const { infraID, archivedAt } = record.spec;
      const damage = damageOf(record);
      // For any other record, the verdict reports it.
      if (damage && (archivedAt || isLiveIn(fleet, { infraID, scope: record.spec }))) pass.note('warn', damage);
    }
    await readReappeared(pass, fleet, stored);
    const controllers = await readControllers(pass, fleet);
    return new Ledger(pass, fleet, controllers, stored, lastResults, reading);
  }

  snapshot(records = this.records, fleet = this.fleet): Snapshot {
    const { settings, sources, clock, looksAgainSoon } = this.pass;
    return { fleet, records, settings, sources, looksAgainSoon, controllers: this.controllers, now: clock.now() };
  }

  /** Adds records from the archive. */
  include(records: ClusterRecord[]): void {
    for (const record of records) if (!this.stored.has(record.spec.infraID)) this.remember(record.spec.infraID, record);
  }

  /** Stores these records as they should be, or all of them, and gives the failures. */
  async store(infraIDs?: string[]): Promise<[infraID: string, failure: Failure][]> {
    this.pass.progress('updating the records');
    const failures: [string, Failure][] = [];
    const store = async (record: ClusterRecord): Promise<void> => {
      const { infraID } = record.spec;
      const failure = await attempt(this.save(record));
      if (!(failure instanceof Failure)) return;
      failures.push([infraID, failure]);
      this.unsaved.add(infraID);
    };
    await pMap(
      infraIDs?.flatMap((infraID) => this.records.get(infraID) ?? []) ?? [...this.records.values()],
      store,
      SIDE_BY_SIDE,
    );
    return failures;
  }

  /** Reads one record again. */
  async refresh(infraID: string, kube: Kube = this.pass.kube): Promise<ClusterRecord | undefined> {
    const record = await kube.record(infraID);
    this.remember(infraID, record);
    return record;
  }

  /** Stores a record unless it is unchanged. Fails with `conflict` unless it was made from the newest version. */
  async save(given: ClusterRecord, kube: Kube = this.pass.kube): Promise<ClusterRecord> {
    const isHomeless = this.reading.writer === 'pass' && !given.spec.home && canHaveHome(given, this.fleet.identity);
    const next = isHomeless ? transition(given, { type: 'moved', home: this.pass.settings.namespace }) : given;
    const { infraID } = next.spec;
    const before = this.stored.get(infraID);
    // A record that has no conditions yet is not written for their sake alone: there may be very many.
    if (!before?.status.conditions && sameJSON(before, next)) return next;
    const record = withConditions(unfinishedIfMayLaunch(next, this.fleet), before, this.pass.clock.now());
    if (sameJSON(before, record)) return record;
    if (!sameJSON(before?.stored, record.stored))
      throw new Failure('conflict', `the record of ${infraID} has changed meanwhile`);
    this.auditEarlierPasses(before, record);
    const saved = await kube.saveRecord(record, before).catch((error: unknown) => {
      const isNews =
        newDeletions(before, record).length > 0 ||
        !sameJSON(before?.status.unstuck, record.status.unstuck) ||
        !sameJSON(teardownSerials(before?.status ?? {}), teardownSerials(record.status));
      if (isNews && !isFailure(error, 'conflict')) this.mayLackDeletions = true;
      throw error;
    });
    this.remember(infraID, saved);
    this.pass.events.push(...eventsBetween(before, saved, toTime(this.pass.clock.now())));
    return saved;
  }

  /** Deletes a record, unless someone has touched it since it was read. */
  async forget(infraID: string): Promise<void> {
    const record = this.stored.get(infraID);
    const failure = record && (await attempt(this.pass.kube.deleteRecord(record)));
    if (failure && failure.kind !== 'conflict' && failure.kind !== 'not-found') throw failure;
  }

  private remember(infraID: string, record: ClusterRecord | undefined): void {
    for (const records of [this.stored, this.records]) {
      if (record) records.set(infraID, record);
      else records.delete(infraID);
    }
  }

  /**
   * What a pass did before it was cut off comes to light only now, and is owed its audit lines. They go out before the
   * write: once that has landed, no later pass knows that they are owed.
   */
  private auditEarlierPasses(before: ClusterRecord | undefined, after: ClusterRecord): void {
    const { pass } = this;
    for (const deletion of newDeletions(before, after)) {
      if (deletion.passID !== pass.id) auditDeletion(pass, after.spec, deletion);
    }
    const unstuck = newUnstuck(before, after);
    if (unstuck && unstuck.passID !== pass.id) auditUnstuck(pass, after.spec, unstuck);
  }
}
