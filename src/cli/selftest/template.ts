/** Chooses the instance type and the image, from the options and from what the subnet's zone offers. */
import type { Template } from '../../aws/selftest/instances.ts';
import type { Image, Subnet, TestSite } from '../../aws/selftest/site.ts';
import { usageError } from '../../model/failure.ts';
import { scopeKey, type Scope } from '../../model/scope.ts';
import type { CommandOptions } from '../handler.ts';

export type LaunchOptions = Pick<CommandOptions, 'image' | 'instanceType' | 'securityGroup' | 'tag'> & {
  subnet: string;
};

/**
 * For each architecture, small types in order of preference. None has over 2 vCPUs. The free plan allows the first,
 * and no `nano`. The later ones are for old zones and Local Zones.
 */
const SMALL_TYPES: Partial<Record<string, string[]>> = {
  x86_64: ['t3.micro', 't3a.micro', 't2.micro', 't3.medium', 'c6i.large', 'm6i.large', 'm7i.large', 'm5.large'],
  arm64: ['t4g.micro', 'c6g.medium', 'm6g.medium', 'c7g.medium', 'm7g.medium'],
};

async function findSubnet(site: TestSite, scope: Scope, options: LaunchOptions): Promise<Subnet> {
  const subnet = await site.subnet(options.subnet);
  if (!subnet)
    throw usageError(`${scopeKey(scope)} has no subnet ${options.subnet}`, 'Check --subnet, --region and AWS_PROFILE.');
  if (subnet.owner && subnet.owner !== scope.account && !options.securityGroup) {
    throw usageError(
      `${subnet.id} is shared by account ${subnet.owner}, so you may not use its VPC's default security group`,
      'Name a group of your own in that VPC with --security-group. It needs no rules.',
    );
  }
  return subnet;
}

async function findImage(site: TestSite, scope: Scope, id: string | undefined, architecture: string): Promise<Image> {
  const image = await (id ? site.image(id) : site.amazonLinux(architecture));
  if (!image) {
    throw usageError(
      `${scopeKey(scope)} has no image ${id ?? `of Amazon Linux 2023 for ${architecture}`}`,
      'Name a Linux image of that region with --image.',
    );
  }
  if (!image.isLinux || !SMALL_TYPES[image.architecture]) {
    throw usageError(
      `${image.id} is not a Linux image for x86_64 or arm64, so its instances would not end by themselves`,
      'Name one that runs a shell script from its user data, or leave --image out.',
    );
  }
  return image;
}

async function firstOffered(site: TestSite, { zone }: Subnet, types: string[]): Promise<string> {
  const [type] = await site.offeredIn(zone, types);
  if (type) return type;
  throw usageError(
    `the zone ${zone} does not offer ${types.join(' or ')}`,
    'Name a type that it offers with --instance-type, or a subnet in another zone.',
  );
}

/** The type follows the image. If the type is given, the image follows the type. */
export async function chooseTemplate(site: TestSite, scope: Scope, options: LaunchOptions): Promise<Template> {
  const subnet = await findSubnet(site, scope, options);
  const securityGroups = options.securityGroup ?? [];
  if (!options.instanceType) {
    const image = await findImage(site, scope, options.image, 'x86_64');
    const instanceType = await firstOffered(site, subnet, SMALL_TYPES[image.architecture] ?? []);
    return { subnet, securityGroups, image, instanceType };
  }

  const instanceType = await firstOffered(site, subnet, [options.instanceType]);
  const architectures = await site.architecturesOf(instanceType);
  const image = await findImage(site, scope, options.image, architectures.includes('arm64') ? 'arm64' : 'x86_64');
  if (architectures.includes(image.architecture)) return { subnet, securityGroups, image, instanceType };
  throw usageError(
    `${image.id} is for ${image.architecture}, which ${instanceType} cannot run`,
    'Name an image and a type of one architecture, or leave out --instance-type.',
  );
}
