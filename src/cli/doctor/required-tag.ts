/**
 * Whether the live clusters have the tags that `requireTag` and `autoAdopt` go by. Only their resources can show that:
 * a HostedCluster's resourceTags reach Karpenter's instances only from HyperShift 4.22, and a Service's balancer never.
 */
import type { Check } from '../../model/check.ts';
import { fullName, isLive, type HostedCluster } from '../../model/cluster.ts';
import { unique } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { Kind } from '../../model/names.ts';
import { lacksTag, taggingCommands } from '../../model/required-tag.ts';
import { ownersOf, type Resource } from '../../model/resource.ts';
import { plural } from '../../model/words.ts';
import { someOf } from './check.ts';
import type { Site } from './kinds.ts';

const REPLACES_NODES = "Changing a running cluster's resourceTags makes Karpenter replace every node.";

const clustersOf = (resources: Resource[]): string[] => unique(resources.flatMap(ownersOf)).sort();

/** What the live clusters would leave of one kind if they leaked now. A failed read has a check of its own. */
async function liveResources({ cloud, live }: Site, kind: Kind): Promise<Resource[]> {
  const found = await attempt(cloud.find(kind, live));
  if (found instanceof Failure) return [];
  return found.filter((resource) => ownersOf(resource).some((infraID) => live.includes(infraID)));
}

async function checkRequired(site: Site, tag: string, region: string, withKarpenter: string[]): Promise<Check[]> {
  const { area, settings } = site;
  const resources = (await Promise.all(settings.resources.map((kind) => liveResources(site, kind)))).flat();
  const checks: Check[] = [];

  const lacking = resources.filter(({ tags }) => lacksTag(tags, tag));
  if (lacking.length > 0) {
    const kinds = unique(lacking.map(({ kind }) => kind)).join(', ');
    checks.push({
      area,
      name: `${tag} is missing from ${lacking.length} of ${plural(resources.length, 'resource')} of live clusters`,
      status: 'warn',
      detail: `${kinds} of ${someOf(clustersOf(lacking))}. If they leak, they are kept, and go on costing money.`,
      cure: `${REPLACES_NODES} Tag what exists instead, which replaces nothing:`,
      commands: taggingCommands(tag, region, lacking),
    });
  } else if (resources.length > 0) {
    checks.push({ area, name: `${tag} is on ${plural(resources.length, 'resource')} of live clusters`, status: 'ok' });
  }

  const withInstances = clustersOf(resources.filter(({ kind }) => kind === 'instances'));
  const unproven = withKarpenter.filter((infraID) => !withInstances.includes(infraID));
  if (unproven.length > 0 && settings.resources.includes('instances')) {
    checks.push({
      area,
      name: `${tag} on Karpenter's instances`,
      status: 'warn',
      detail: `not checked: no instance was found for ${someOf(unproven)}. Through HyperShift 4.21, resourceTags do not reach them.`,
    });
  }
  return checks;
}

/** A cluster that was seen here needs no adoption, but shows what the next one's instances will look like. */
async function checkAutoAdopt(site: Site, tag: string): Promise<Check[]> {
  const { area } = site;
  const instances = await liveResources(site, 'instances');
  if (instances.length === 0) return [];
  const lacking = clustersOf(instances.filter(({ tags }) => lacksTag(tags, tag)));
  if (lacking.length === 0) return [{ area, name: `autoAdopt's ${tag} is on every live instance`, status: 'ok' }];
  return [
    {
      area,
      name: `autoAdopt's ${tag} is missing from instances of ${plural(lacking.length, 'live cluster')}`,
      status: 'warn',
      detail: `${someOf(lacking)}. A cluster like them that no pass sees would stay unclaimed.`,
      cure: `Leave these as they are: their records are proof enough. ${REPLACES_NODES} Give the tag to new clusters, as docs/permissions.md says.`,
    },
  ];
}

/** For one account and region. `withKarpenter` are its live clusters that have AutoNode. */
export async function checkLiveTags(site: Site, region: string, withKarpenter: string[]): Promise<Check[]> {
  const { requireTag, autoAdopt } = site.settings;
  if (site.live.length === 0) return [];
  return [
    ...(requireTag === undefined ? [] : await checkRequired(site, requireTag, region, withKarpenter)),
    ...(autoAdopt === undefined ? [] : await checkAutoAdopt(site, autoAdopt)),
  ];
}

/** Tags that were put on by hand do not reach the nodes that are launched later. */
export function checkResourceTags(requireTag: string | undefined, clusters: HostedCluster[]): Check[] {
  const live = clusters.filter((cluster) => cluster.onAWS && isLive(cluster));
  const lacking = live.filter(({ resourceTags }) => lacksTag(resourceTags, requireTag)).map(fullName);
  if (lacking.length === 0) return [];
  return [
    {
      area: 'Required tag',
      name: `${requireTag} is not in the resourceTags of ${lacking.length} of ${plural(live.length, 'live cluster')}`,
      status: 'warn',
      detail: `${lacking.sort().join(', ')}. Unless their node classes have the tag, the nodes that they launch will lack it.`,
      cure: `${REPLACES_NODES} Put the tag there only in new clusters. For these, tag the instances with \`aws ec2 create-tags\`, now or once they have leaked.`,
    },
  ];
}
