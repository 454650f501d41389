import {
  DeleteSecurityGroupCommand,
  DescribeSecurityGroupsCommand,
  type Filter,
  type SecurityGroup,
} from '@aws-sdk/client-ec2';
import { CONTROLLER_TAG, HYPERSHIFT_GROUP_ENDINGS, type Resource } from '../../model/resource.ts';
import { ec2Deletion, lister, ofClusters, tagsOf, type KindAdapter } from './kind.ts';

const READ = 'ec2:DescribeSecurityGroups';
const DELETE = 'ec2:DeleteSecurityGroup';

const BY_NAME: Filter = { Name: 'group-name', Values: ['k8s-*', ...HYPERSHIFT_GROUP_ENDINGS.map((end) => `*${end}`)] };

export const listGroups = lister(
  READ,
  (ec2, input, options) => ec2.send(new DescribeSecurityGroupsCommand({ ...input, MaxResults: 1000 }), options),
  (page) => page.SecurityGroups,
);

const slim = (group: SecurityGroup): Resource => ({
  kind: 'security-groups',
  id: group.GroupId ?? '',
  tags: tagsOf(group.Tags),
  name: group.GroupName,
  vpc: group.VpcId,
});

export const securityGroups: KindAdapter = {
  async find(api, infraIDs) {
    const searches = [ofClusters(infraIDs), { Name: `tag:${CONTROLLER_TAG}`, Values: infraIDs }];
    const found = await Promise.all(searches.map((among) => listGroups(api, [among, BY_NAME])));
    return [...new Map(found.flat().map((group) => [group.GroupId, slim(group)])).values()];
  },
  ...ec2Deletion(DELETE, (api, GroupId, DryRun, options) =>
    api.ec2.send(new DeleteSecurityGroupCommand({ GroupId, DryRun }), options),
  ),
  // These groups have only the cluster's tag, whose key differs for each cluster. IAM cannot match that.
  iam: {
    read: [READ],
    delete: { action: DELETE, arn: 'ec2:*:*:security-group/*', marks: [{ name: 'SecurityGroups' }] },
  },
};
