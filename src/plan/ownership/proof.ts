/** Whether a cluster is ours. */
import { fullName } from '../../model/cluster.ts';
import { PROGRAM, TAG } from '../../model/names.ts';
import type { Adoption, ClusterRecord, RecordSpec } from '../../model/record.ts';
import { lacksTag } from '../../model/required-tag.ts';
import type { Resource } from '../../model/resource.ts';
import { sameScope, type Scope } from '../../model/scope.ts';
import { parseBoolean, toTheSecond, toTime } from '../../model/values.ts';
import type { Fleet, Snapshot, Subject } from '../../model/snapshot.ts';

/** The proof is stored with each deletion, of which a record keeps hundreds. */
const LONGEST_REASON = 200;

/** The infraID's record, if it is about this account and region. */
export function ownRecord(
  { infraID, scope }: Subject,
  { records }: Pick<Snapshot, 'records'>,
): ClusterRecord | undefined {
  const record = records.get(infraID);
  return record && sameScope(record.spec, scope) ? record : undefined;
}

/** Whether it says that the cluster belongs to the management cluster where it was written. */
export const isProof = ({ hostedCluster, adoption, foreign, archivedAt }: RecordSpec): boolean =>
  (hostedCluster ?? adoption) !== undefined && !foreign && !archivedAt;

/** A peer's proof wins over `--auto-adopt`, which goes by a tag alone, and over an adopter who could not ask that peer. */
export function isClaimedHere(record: ClusterRecord | undefined, fleet: Fleet): boolean {
  const adoption = record?.spec.adoption;
  return proofIn(record, fleet) !== undefined && adoption?.rule === undefined && !adoption?.peerUnread;
}

/** The cluster was never seen here, or that proof had ended, when it was adopted. */
export const restsOnAdoption = (record: ClusterRecord | undefined): boolean =>
  record?.spec.adoption !== undefined && !record.spec.adoption.keepsProof;

/** The proof that the record gives for its own account and region, as the audit line words it. */
export function proofIn(record: ClusterRecord | undefined, fleet: Fleet): string | undefined {
  if (record?.spec.managementCluster !== fleet.identity || !isProof(record.spec)) return undefined;
  const { adoption, hostedCluster, restoredBy } = record.spec;
  if (restoredBy) return undefined;
  const seen = hostedCluster && `HostedCluster ${fullName(hostedCluster)} (uid ${hostedCluster.uid}) was seen here`;
  if (!adoption) return seen;
  const why = adoption.reason ? ` (${adoption.reason.slice(0, LONGEST_REASON)})` : '';
  const adopted = `adopted by ${adoption.by} at ${toTheSecond(adoption.at)}${why}`;
  return seen && adoption.keepsProof ? `${seen}, and ${adopted}` : adopted;
}

/** Why a cluster has no proof, for a person. */
export function whyUnproven({ infraID, scope }: Subject, { records, fleet }: Snapshot): string {
  const spec = records.get(infraID)?.spec;
  if (spec?.archivedAt) return `its proof ended with its retention, at ${toTheSecond(spec.archivedAt)}`;
  if (spec?.hostedCluster && !sameScope(spec, scope)) {
    return `the HostedCluster with this infraID is known in ${spec.account || 'an unnamed account'}/${spec.region}, not here`;
  }
  if (spec?.foreign)
    return `it was found to be someone else's (${spec.foreign.reason}) at ${toTheSecond(spec.foreign.at)}`;
  if (spec && spec.managementCluster !== fleet.identity) return 'its record was written on another management cluster';
  if (spec?.restoredBy)
    return `the Velero restore ${spec.restoredBy} put its record back, and it may have moved since that backup`;
  return 'no HostedCluster with this infraID has been seen on this management cluster';
}

/** Whether its infraID's one record is taken by a cluster of ours that is still here, or not yet clean, elsewhere. */
export function isNamesake({ infraID, scope }: Subject, { records, fleet }: Snapshot): boolean {
  if (fleet.clusters.has(infraID)) return true;
  const record = records.get(infraID);
  const isElsewhere = (other: Scope): boolean => !sameScope(other, scope);
  return (
    record !== undefined &&
    isElsewhere(record.spec) &&
    record.status.verdict !== 'clean' &&
    proofIn(record, fleet) !== undefined
  );
}

/** Red Hat runs such a cluster from a management cluster of its own. */
export const isRedHatManaged = (resources: Resource[]): boolean =>
  resources.some(({ tags }) => parseBoolean(tags[TAG.redHatManaged] ?? '') === true);

/** The adoption that `--auto-adopt` gives, or has given and still stands behind. */
export function automaticAdoption(
  { spec }: ClusterRecord,
  resources: Resource[],
  { settings, fleet, now }: Snapshot,
): Adoption | undefined {
  const rule = settings.autoAdopt;
  // Any other history of the name is a reason to leave it to a person.
  const isStranger =
    !spec.hostedCluster &&
    !spec.foreign &&
    !spec.restoredBy &&
    spec.managementCluster === fleet.identity &&
    !fleet.clusters.has(spec.infraID);
  if (rule === undefined || !isStranger || !settings.eksCheck || isRedHatManaged(resources)) return undefined;

  const instances = resources.filter((resource) => resource.kind === 'instances');
  const allTagged = instances.every(({ tags }) => !lacksTag(tags, rule));
  if (!allTagged) return undefined;
  if (spec.adoption?.rule === rule) return spec.adoption;
  return instances.length > 0 ? { by: `${PROGRAM} --auto-adopt`, at: toTime(now), rule } : undefined;
}
