import { DescribeVolumesCommand, type Volume } from '@aws-sdk/client-ec2';
import type { Resource } from '../../model/resource.ts';
import { volumeBilling } from './billing.ts';
import { DETACHED, lister, ofClusters, tagsOf, type KindAdapter } from './kind.ts';

const READ = 'ec2:DescribeVolumes';

export const listVolumes = lister(
  READ,
  (ec2, input, options) => ec2.send(new DescribeVolumesCommand({ ...input, MaxResults: 500 }), options),
  (page) => page.Volumes,
);

export function slim(volume: Volume): Resource {
  const tags = tagsOf(volume.Tags);
  return {
    kind: 'volumes',
    id: volume.VolumeId ?? '',
    tags,
    name: tags['kubernetes.io/created-for/pvc/name'] ?? tags['Name'],
    createdAt: volume.CreateTime?.toISOString(),
    ...volumeBilling(volume),
    attached: volume.State !== 'available',
  };
}

/** Reported only. A volume that outlives its instance was kept on purpose, and no tag shows a Retain policy. */
export const volumes: KindAdapter = {
  find: async (api, infraIDs) => (await listVolumes(api, [ofClusters(infraIDs), DETACHED])).map(slim),
  iam: { read: [READ] },
};
