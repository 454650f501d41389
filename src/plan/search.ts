/** Where to look, and for whom. */
import { isLive } from '../model/cluster.ts';
import { unique } from '../model/collections.ts';
import {
  ALL_REGIONS,
  accountOfARN,
  exclusionOf,
  isImpossible,
  isNamed,
  scopeKey,
  scopeOf,
  type Scope,
} from '../model/scope.ts';
import type { Settings } from '../model/settings.ts';
import { HOUR } from '../model/values.ts';
import { ownRecord, proofIn } from './ownership/proof.ts';
import { isHere, isLiveIn, type Records, type Snapshot, type Subject } from '../model/snapshot.ts';

export interface Place {
  scope: Scope;
  live: Set<string>;
  /** Recorded or deleting here, and not live. EC2 is asked about these whatever the Tagging API says. */
  recorded: Set<string>;
  /** Its account is named by `--account`, `--role-arn` or the credentials, rather than by a cluster. */
  asked?: boolean;
  /** No cluster, record or setting names this account and region together. */
  isGuess?: boolean;
  /** Only `--region all` has it searched. */
  isOfAll?: boolean;
}

export type Places = Map<string, Place>;

/** A cluster that was disowned without ever being seen has no place, and needs no search. */
export const needsNoPlace = ({ infraID, scope }: Subject, records: Records): boolean =>
  !isNamed(scope) && records.get(infraID)?.spec.disowned !== undefined;

function placeIn(places: Places, scope: Scope, isGuess = false): Place {
  const place = places.get(scopeKey(scope)) ?? { scope: scopeOf(scope), live: new Set(), recorded: new Set(), isGuess };
  place.isGuess &&= isGuess;
  places.set(scopeKey(scope), place);
  return place;
}

/** The accounts and regions that the HostedClusters and the ledger name. With `names`, an archived record counts too. */
export function knownPlaces({ fleet, records }: Pick<Snapshot, 'fleet' | 'records'>, names?: string[]): Places {
  const places: Places = new Map();
  const isWanted = (infraID: string): boolean => names?.includes(infraID) ?? true;
  const add = ({ infraID, scope }: Subject, isLiveHere = false): void => {
    const place = placeIn(places, scope);
    if (isWanted(infraID) && (isLiveHere || !isLiveIn(fleet, { infraID, scope })))
      place[isLiveHere ? 'live' : 'recorded'].add(infraID);
  };
  for (const cluster of fleet.all) {
    if (cluster.onAWS && cluster.infraID !== undefined)
      add({ infraID: cluster.infraID, scope: cluster }, isLive(cluster));
  }
  for (const { spec } of records.values()) {
    if (spec.archivedAt && !names?.includes(spec.infraID)) continue;
    add({ infraID: spec.infraID, scope: spec });
    for (const scope of spec.formerScopes ?? []) placeIn(places, scope);
  }
  return places;
}

/** The accounts that the credentials and the settings name. */
export const askedAccounts = (caller: string, settings: Settings): string[] =>
  unique([caller, ...settings.account, accountOfARN(settings.roleArn) ?? caller]);

export const isSearchable = (scope: Scope): boolean => isNamed(scope) && !isImpossible(scope);

/** It is searched only in the accounts where a cluster or a record names it. */
export const isExcluded = (region: string, settings: Settings): boolean =>
  settings.region.includes(exclusionOf(region));

/**
 * Adds the places to search for strangers: every account in `extraRegions`, and the accounts that the settings
 * name in every known region. An account exists in one partition only.
 */
export function addSearchedPlaces(
  places: Places,
  caller: { account: string; partition: string },
  extraRegions: string[],
  settings: Settings,
  partitionOf: (region: string) => string,
): void {
  const known = [...places.values()].map(({ scope }) => scope).filter(isSearchable);
  for (const { account, region } of known) {
    for (const extra of extraRegions) {
      if (partitionOf(extra) === partitionOf(region) && !isExcluded(extra, settings))
        placeIn(places, { account, region: extra }, true);
    }
  }
  const regions = unique([...extraRegions, ...known.map(({ region }) => region)]).filter(
    (one) => partitionOf(one) === caller.partition && !isExcluded(one, settings),
  );
  for (const account of askedAccounts(caller.account, settings)) {
    for (const region of regions) placeIn(places, { account, region }, !extraRegions.includes(region)).asked = true;
  }
}

export const searchesAllRegions = ({ region }: Settings): boolean => region.includes(ALL_REGIONS);

export function addRegions(places: Places, account: string, regions: string[], settings: Settings): void {
  for (const region of regions.filter((one) => !isExcluded(one, settings))) {
    const place = placeIn(places, { account, region }, true);
    place.isOfAll = place.isGuess && !settings.region.includes(region);
  }
}

/**
 * - `urgent`: being deleted here, or proven and not clean. These do not wait for the rest.
 * - `settled`: long clean, with nothing that bills. Its instances are still asked for in every pass; its other kinds only when a tag hints at them.
 */
export function urgencyOf(subject: Subject, snapshot: Snapshot): 'urgent' | 'usual' | 'settled' {
  const { fleet, now } = snapshot;
  const record = ownRecord(subject, snapshot);
  const since = record?.status.cleanSince;
  if (isHere(fleet, subject.infraID) || (!since && proofIn(record, fleet))) return 'urgent';
  return since && now - Date.parse(since) > HOUR && !record.status.billingSince ? 'settled' : 'usual';
}
