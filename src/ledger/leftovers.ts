/** When scheduled passes list all that a clean cluster has left, to learn whether any of it bills. */
import type { Verdict } from '../model/names.ts';
import type { Observation } from '../model/observation.ts';
import type { ClusterRecord } from '../model/record.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { DAY, HOUR } from '../model/values.ts';

/** What this and expiry need of a cluster's plan. */
export interface Judged {
  infraID: string;
  verdict: Verdict;
  proof?: string;
  record?: ClusterRecord;
  observation: Observation;
  here: { controlPlane?: unknown };
}

/** It was ours, and neither the reaper nor its control plane is going to delete more. */
export const isCleanAndOurs = ({ verdict, proof, here }: Judged): boolean =>
  verdict === 'clean' && proof !== undefined && !here.controlPlane;

/**
 * A pipeline usually deletes the network soon after the cluster. So what bills is listed again after an hour, and after
 * five, which is just before the alert. From then on it is once a day.
 */
const pauseAfter = (billedFor: number): number => Math.min(Math.max(4 * billedFor, HOUR), DAY);

export function needsListing(plan: Judged, { settings, now }: Snapshot): boolean {
  // A long-clean cluster's volumes are not searched for if no tag in its region names it. It has left nothing then.
  if (!plan.record || !isCleanAndOurs(plan) || !plan.observation.kinds.volumes) return false;
  const { leftovers, billingSince, cleanSince = '' } = plan.record.status;
  if (!leftovers) return true;
  const listedAt = Date.parse(leftovers.listedAt);
  if (leftovers.incomplete) return now >= listedAt + HOUR;
  if (billingSince) return now >= listedAt + pauseAfter(listedAt - Date.parse(billingSince));
  // Once more before its record goes, since a keep tag may have come off.
  const retentionEnd = Date.parse(cleanSince) + settings.retention;
  return listedAt < retentionEnd && retentionEnd <= now;
}

/** Without its record, nothing would report what it left. */
export const mayStillBill = (plan: Judged, snapshot: Snapshot): boolean =>
  plan.record?.status.billingSince !== undefined ||
  plan.record?.status.leftovers?.incomplete === true ||
  needsListing(plan, snapshot);
