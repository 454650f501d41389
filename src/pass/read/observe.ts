/** Asking one account and region about some clusters. Every failure is returned in the observation that it spoils. */
import pMap from 'p-map';
import { Failure, attempt, isFailure } from '../../model/failure.ts';
import { KINDS, type Kind } from '../../model/names.ts';
import {
  hasTargets,
  isHyperShiftGroup,
  isInstanceKind,
  isKarpenterKind,
  ownersOf,
  type Resource,
} from '../../model/resource.ts';
import type { Scope } from '../../model/scope.ts';
import { enabledKinds } from '../../plan/actions.ts';
import { otherOwnerOf } from '../../plan/ownership/foreign.ts';
import { resourcesIn, type Observation, type Read } from '../../model/observation.ts';
import { isClaimedHere, ownRecord, proofIn } from '../../plan/ownership/proof.ts';
import { isServedHere, type Snapshot } from '../../model/snapshot.ts';
import { stuckControlPlane } from '../../plan/unstick.ts';
import { endpointsToProbe } from '../../plan/verdict.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import { askPeers } from './peers.ts';

/** A probe of a dead address only waits, for up to ten seconds. */
const PROBES_AT_ONCE = 256;
/** If AWS refuses to be asked about this name too, it is not the names that it objects to. */
const HARMLESS_NAME = 'karpenter-reaper-check';

export interface Suspect {
  infraID: string;
  /** How closely to look while nothing has turned up. */
  depth: 'instances' | 'karpenter' | 'everything';
}

/** One look at an account and region. Its parts share one reading of EKS, so that none decides on less than another. */
export class Observer {
  private eks: Promise<Read<string[]>> | undefined;

  constructor(
    private readonly pass: Pass,
    private readonly snapshot: Snapshot,
    private readonly scope: Scope,
    private readonly signal: AbortSignal,
  ) {}

  async read<T>(work: () => Promise<T>): Promise<Read<T>> {
    const at = this.pass.clock.now();
    try {
      return { at, value: await work() };
    } catch (error) {
      return { at, failure: this.pass.problemOf('aws', error, this.scope) };
    }
  }

  /** One observation for each suspect. */
  async observe(suspects: Suspect[], kinds: readonly Kind[] = KINDS): Promise<Observation[]> {
    if (suspects.length === 0) return [];
    const { pass, scope, snapshot } = this;
    const cloud = pass.cloud.in(scope, this.signal);
    const eks = pass.settings.eksCheck ? await (this.eks ??= this.read(() => cloud.eksClusters())) : undefined;
    const eksNames = new Set(eks?.value);
    const observations = suspects.map(({ infraID }): Observation => {
      const isEKS = eks && { ...eks, value: eks.value && eksNames.has(infraID) };
      return { infraID, scope, eks: isEKS, kinds: {} };
    });

    const depths = new Map(suspects.map(({ infraID, depth }) => [infraID, depth]));
    const isWantedFirst = (kind: Kind, { infraID }: Observation): boolean =>
      isInstanceKind(kind) ||
      depths.get(infraID) === 'everything' ||
      (depths.get(infraID) === 'karpenter' && isKarpenterKind(kind));
    const findAmong = (some: Observation[], isFirst: boolean): Promise<unknown> =>
      Promise.all(
        kinds.map((kind) => {
          const among = some.filter(
            (one) => isWantedFirst(kind, one) === isFirst && (kind !== 'machines' || this.mayHaveMachines(one)),
          );
          return this.find(kind, among, (names) => cloud.find(kind, names));
        }),
      );
    // Someone else's cluster may have thousands of instances, and none of them is our business.
    const searched = observations.filter((one) => !otherOwnerOf(one, snapshot));
    // An instance that was launched and is terminated again already is as much a sign as one that runs.
    const proven = searched.filter(
      (one) => depths.get(one.infraID) === 'everything' && proofIn(ownRecord(one, snapshot), snapshot.fleet),
    );
    await Promise.all([
      findAmong(searched, true),
      this.find('terminated', proven, (names) => cloud.terminatedInstances(names)),
    ]);
    await findAmong(
      searched.filter((one) => resourcesIn(one)?.length),
      false,
    );

    const isAtStake = (one: Observation): boolean => {
      const enabled: Kind[] = ['machines', ...enabledKinds(ownRecord(one, snapshot), pass.settings)];
      return (
        stuckControlPlane(one.infraID, snapshot) !== undefined ||
        resourcesIn(one)?.some(({ kind }) => enabled.includes(kind)) === true
      );
    };
    const atStake = searched.filter(isAtStake);
    const unclaimed = atStake.filter((one) => !isClaimedHere(ownRecord(one, snapshot), snapshot.fleet));
    await Promise.all([
      askPeers(pass, snapshot.fleet.identity, unclaimed),
      pMap(atStake, (one) => this.probe(one), { concurrency: PROBES_AT_ONCE }),
      pMap(atStake, (one) => this.readTraffic(one), SIDE_BY_SIDE),
    ]);
    return observations;
  }

  /** Every classic OpenShift cluster has machines too, so only those of a cluster with proof are asked for. */
  private mayHaveMachines(observation: Observation): boolean {
    return proofIn(ownRecord(observation, this.snapshot), this.snapshot.fleet) !== undefined;
  }

  /** One name that AWS refuses would fail the request for all, so it is found by halving. */
  private async find(
    what: Kind | 'terminated',
    among: Observation[],
    ask: (names: string[]) => Promise<Resource[]>,
    blameNames?: true,
  ): Promise<void> {
    const [first] = among;
    if (!first) return;
    let refusal: Failure | undefined;
    const found = await this.read(() =>
      ask(among.map(({ infraID }) => infraID)).catch((error: unknown) => {
        if (isFailure(error, 'refused')) refusal = error;
        throw error;
      }),
    );
    if (refusal && found.failure && (blameNames ?? !((await attempt(ask([HARMLESS_NAME]))) instanceof Failure))) {
      const half = Math.ceil(among.length / 2);
      if (among.length > 1) {
        for (const part of [among.slice(0, half), among.slice(half)]) await this.find(what, part, ask, true);
        return;
      }
      const message = `AWS refuses to be asked about the name ${first.infraID}: ${refusal.message}`;
      const cure = 'Look for its resources by hand. Then delete its ClusterRecord, or add the name to --ignore.';
      found.failure = { ...found.failure, infraID: first.infraID, message, cure };
    }

    const reads = new Map(
      among.map(({ infraID }): [string, Read<Resource[]>] => [infraID, { ...found, value: found.value && [] }]),
    );
    for (const resource of new Map(found.value?.map((one) => [one.id, one])).values()) {
      const owners = ownersOf(what === 'terminated' ? { ...resource, state: undefined } : resource);
      for (const owner of owners) reads.get(owner)?.value?.push(resource);
    }
    for (const one of among) {
      if (what === 'terminated') one.terminated = reads.get(one.infraID);
      else one.kinds[what] = reads.get(one.infraID);
    }
  }

  /** Adds whom it serves to each resource that may be deleted. If that cannot be read, the read of its kind fails. */
  private async readTraffic(observation: Observation): Promise<void> {
    const { pass, scope } = this;
    const cloud = pass.cloud.in(scope, this.signal);
    const withTraffic = async (resource: Resource): Promise<Resource> => {
      if (hasTargets(resource)) return { ...resource, traffic: await cloud.trafficOf(resource) };
      if (!isHyperShiftGroup(resource)) return resource;
      const users = await cloud.holdersOf(resource);
      return { ...resource, traffic: { targets: users.map(({ id, attachedTo }) => attachedTo ?? id), groups: [] } };
    };
    for (const kind of enabledKinds(ownRecord(observation, this.snapshot), pass.settings)) {
      const { at, value: found } = observation.kinds[kind] ?? {};
      if (at === undefined || !found?.some((one) => hasTargets(one) || isHyperShiftGroup(one))) continue;
      observation.kinds[kind] = { ...(await this.read(() => pMap(found, withTraffic, { concurrency: 5 }))), at };
    }
  }

  private async probe(observation: Observation): Promise<void> {
    const { fleet } = this.snapshot;
    const endpoints = endpointsToProbe(ownRecord(observation, this.snapshot), fleet);
    if (endpoints.length === 0) return;
    const answer = isServedHere(fleet, observation.infraID) ? 'served-here' : 'answers';
    observation.api = await this.read(async () => {
      const answers = await Promise.all(endpoints.map((one) => this.pass.ports.apiAnswers(one, this.signal)));
      return answers.includes(true) ? answer : 'silent';
    });
  }
}
