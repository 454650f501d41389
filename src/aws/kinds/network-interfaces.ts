import {
  DeleteNetworkInterfaceCommand,
  DescribeNetworkInterfacesCommand,
  type NetworkInterface,
} from '@aws-sdk/client-ec2';
import type { Resource } from '../../model/resource.ts';
import { KARPENTERS, DETACHED, ec2Deletion, lister, ofClusters, tagsOf, type KindAdapter } from './kind.ts';

const READ = 'ec2:DescribeNetworkInterfaces';
const DELETE = 'ec2:DeleteNetworkInterface';

export const listInterfaces = lister(
  READ,
  (ec2, input, options) => ec2.send(new DescribeNetworkInterfacesCommand({ ...input, MaxResults: 1000 }), options),
  (page) => page.NetworkInterfaces,
);

const slim = (eni: NetworkInterface): Resource => ({
  kind: 'network-interfaces',
  id: eni.NetworkInterfaceId ?? '',
  tags: tagsOf(eni.TagSet),
  vpc: eni.VpcId,
  attached: eni.Status !== 'available' || eni.Attachment?.Status === 'attached',
});

export const networkInterfaces: KindAdapter = {
  find: async (api, infraIDs) => (await listInterfaces(api, [ofClusters(infraIDs), DETACHED])).map(slim),
  ...ec2Deletion(DELETE, (api, NetworkInterfaceId, DryRun, options) =>
    api.ec2.send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId, DryRun }), options),
  ),
  iam: { read: [READ], delete: { action: DELETE, arn: 'ec2:*:*:network-interface/*', marks: [KARPENTERS] } },
};
