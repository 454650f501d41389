import type { Report, Results } from '../../model/report.ts';
import { nextResults, noCounters } from '../../outcome/results.ts';
import type { Reaped } from '../../pass/reap.ts';

/** The last scheduled pass, if it could not store its results. Those in place would say that all is well. */
export class UnstoredPass {
  private report: Report | undefined;

  heard({ report, results }: Reaped): void {
    if (report.skippedFor === undefined && !report.whatIf) this.report = results ? undefined : report;
  }

  /** The stored results, with that pass's errors. */
  laidOver(stored: Results | undefined): Results | undefined {
    return this.report ? nextResults(stored, this.report, noCounters(), { decided: false }) : stored;
  }
}
