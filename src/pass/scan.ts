import { Failure, attempt, isFailure } from '../model/failure.ts';
import { whyMayLaunch } from '../model/finished.ts';
import type { Ports } from '../model/ports.ts';
import type { ClusterRecord } from '../model/record.ts';
import type { Remains } from '../model/remains.ts';
import type { PrintedReport, Report } from '../model/report.ts';
import { ownersOf, type Resource } from '../model/resource.ts';
import type { Settings } from '../model/settings.ts';
import { plural } from '../model/words.ts';
import { whyKept } from '../plan/keep.ts';
import { pipelinesBeside } from '../plan/pipelines.ts';
import { advance } from '../ledger/advance.ts';
import { onlyTarget } from '../plan/ownership/target.ts';
import { readBrake } from './read/brake.ts';
import { inPass, type Pass, type PassOptions } from './context.ts';
import { recordDryRun } from './delete/execute.ts';
import { Ledger } from './store/ledger.ts';
import { placesToSearch } from './read/places.ts';
import { mayBeFinished, remainsOfTarget } from './read/remains.ts';
import { Survey, isDueOrUnclaimed, reportOf } from './read/survey.ts';

export interface ScanOptions extends PassOptions {
  /** An infraID or `namespace/name`: the one cluster to ask about and report. */
  only?: string;
  /** What the last look of a wait knew of that cluster. It stands in when no pass has stored a record. */
  remembered?: ClusterRecord;
  /** Stop at the first thing that shows that the cluster is not finished, so that many pipelines can wait at once. */
  glance?: boolean;
  /** The wait goes on after the cluster is clean. */
  forEmpty?: boolean;
}

export interface Scanned {
  report: PrintedReport;
  /** The infraID that `only` stood for, and its record as a pass would have stored it. */
  target?: string;
  record?: ClusterRecord;
  /** Why that cluster is not finished, if Kubernetes or a glance shows it. After a glance the report has no clusters. */
  unfinished?: string;
  /** How many pipelines may be waiting in its account and region. */
  pipelines?: number;
}

/** One call for each place. What fails here is met again, and reported, by a whole look. */
async function glanceAt(pass: Pass, ledger: Ledger, infraID: string): Promise<string | undefined> {
  for (const { scope, blocked } of await placesToSearch(pass, ledger, pass.stop, {
    names: [infraID],
    whereKnown: true,
  })) {
    const found = blocked ?? (await attempt(pass.cloud.in(scope, pass.stop).find('instances', [infraID])));
    const isToGo = (one: Resource): boolean => ownersOf(one).includes(infraID) && !whyKept(one, pass.settings);
    const count = found instanceof Failure ? 0 : found.filter(isToGo).length;
    if (count > 0) return `it has ${plural(count, 'instance')}`;
  }
  return undefined;
}

/** A pass that writes nothing anywhere, and takes no Lease. */
export const lookOnly = (ports: Ports, settings: Settings, options: ScanOptions): Promise<Scanned> =>
  inPass(ports, settings, options, async (pass) => {
    const { only, remembered, glance } = options;
    const found: Partial<Scanned> & { survey?: Survey; suspended?: Report['suspended']; remains?: Remains[] } = {};
    try {
      const targets = only === undefined ? [] : [only];
      const [ledger, brake] = await Promise.all([Ledger.read(pass, { optional: true, targets }), readBrake(pass)]);
      // A scan deletes nothing, so it needs no right to read the brake.
      if (!(brake instanceof Failure)) found.suspended = brake;
      const target = (found.target = only === undefined ? undefined : onlyTarget(only, ledger.fleet, ledger.records));
      const stand = target && !ledger.stored.has(target) && advance(remembered, target, 'observed', ledger.snapshot());
      if (stand) ledger.records.set(target, stand);

      if (target !== undefined) {
        found.record = ledger.records.get(target);
        found.pipelines = found.record && pipelinesBeside(found.record, ledger.records, options.forEmpty);
        found.unfinished =
          whyMayLaunch(target, ledger.fleet) ?? (glance ? await glanceAt(pass, ledger, target) : undefined);
      }
      if (glance && found.unfinished) return { ...found, report: reportOf(pass, 'scan') };

      const survey = (found.survey = new Survey(pass, ledger));
      const wanted = target === undefined ? {} : { names: [target], whereKnown: true };
      await survey.all({ ...wanted, needsTrail: isDueOrUnclaimed });
      for (const isEnforced of [true, false]) await recordDryRun(pass, survey.journal, isEnforced);
      survey.journal.revise(await survey.returned());
      found.record = ledger.records.get(target ?? '');
      if (target !== undefined && (!glance || mayBeFinished(survey)))
        found.remains = await remainsOfTarget(pass, ledger, survey, target);
    } catch (error) {
      pass.fail(isFailure(error, 'usage') ? 'settings' : 'kubernetes', error);
    }
    const { survey, suspended, remains, ...ofTarget } = found;
    return { ...ofTarget, report: { ...reportOf(pass, 'scan', survey), suspended, only: found.target, remains } };
  });

/** The leak report. */
export const scan = async (ports: Ports, settings: Settings, options: ScanOptions): Promise<PrintedReport> =>
  (await lookOnly(ports, settings, options)).report;
