import { DeleteLaunchTemplateCommand, DescribeLaunchTemplatesCommand, type LaunchTemplate } from '@aws-sdk/client-ec2';
import type { Resource } from '../../model/resource.ts';
import { KARPENTERS, ec2Deletion, lister, ofClusters, tagsOf, type KindAdapter } from './kind.ts';

const READ = 'ec2:DescribeLaunchTemplates';
const DELETE = 'ec2:DeleteLaunchTemplate';

export const listTemplates = lister(
  READ,
  (ec2, input, options) => ec2.send(new DescribeLaunchTemplatesCommand({ ...input, MaxResults: 200 }), options),
  (page) => page.LaunchTemplates,
);

const slim = (template: LaunchTemplate): Resource => ({
  kind: 'launch-templates',
  id: template.LaunchTemplateId ?? '',
  tags: tagsOf(template.Tags),
  name: template.LaunchTemplateName,
  createdAt: template.CreateTime?.toISOString(),
});

export const launchTemplates: KindAdapter = {
  find: async (api, infraIDs) => (await listTemplates(api, [ofClusters(infraIDs)])).map(slim),
  ...ec2Deletion(DELETE, (api, LaunchTemplateId, DryRun, options) =>
    api.ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateId, DryRun }), options),
  ),
  iam: { read: [READ], delete: { action: DELETE, arn: 'ec2:*:*:launch-template/*', marks: [KARPENTERS] } },
};
