import { isProvider, roleTemplate, serviceAccountIn, trustPolicy } from '../../aws/cloudformation.ts';
import { iamPolicy } from '../../aws/iam-policy.ts';
import { partitionOf } from '../../aws/partitions.ts';
import { usageError } from '../../model/failure.ts';
import { EXIT } from '../../model/names.ts';
import type { Log } from '../../model/ports.ts';
import { namedRegions } from '../../model/scope.ts';
import { renderJSON } from '../../report/json.ts';
import type { Handler } from '../handler.ts';
import { inheritIfConnected } from '../connect.ts';
import { print } from '../console.ts';
import { cloudFor } from '../wiring.ts';

/** IAM's limits, which leave out white space. */
const LIMITS = {
  managed: { holder: 'a managed policy', most: 6144, cure: 'Split it into several, or attach it as an inline policy.' },
  inline: { holder: "a role's inline policy", most: 10_240, cure: 'Split it into several managed policies.' },
  trust: {
    holder: "a role's trust policy",
    most: 2048,
    cure: 'Give fewer --trust, or have the IAM quota "Role trust policy length" raised.',
  },
};

function warnIfTooLong(log: Log, policy: object, { holder, most, cure }: (typeof LIMITS)['trust']): void {
  const { length } = JSON.stringify(policy);
  if (length > most) log.warn({ cure }, `${holder} holds ${most} characters, and this one has ${length}`);
}

function checkTrust(isTemplate: boolean, trust: string[]): void {
  if (isTemplate && trust.length === 0) {
    throw usageError(
      '-o cloudformation needs --trust',
      "Name who may assume the role: the management cluster's OIDC provider, or in other accounts the reaper's own role.",
    );
  }
  if (!isTemplate && trust.length > 0)
    throw usageError('--trust needs -o cloudformation', 'A policy alone trusts nobody.');
}

export const iamPolicyCommand: Handler = async (run, _, { trust = [] }) => {
  const isTemplate = run.settings.output === 'cloudformation';
  checkTrust(isTemplate, trust);
  await inheritIfConnected(run);
  const { settings, log } = run;
  const defaultRegion = async (): Promise<string | undefined> =>
    (await cloudFor(settings))('iam-policy').defaultRegion();
  const [region] = namedRegions(settings.region);
  const partition =
    (settings.roleArn ?? trust[0])?.split(':')[1] ?? partitionOf(region ?? (await defaultRegion()) ?? '');
  if (settings.dryRun)
    log.info({}, 'this policy is read-only, for scans and dry runs; --no-dry-run adds the rights to delete');
  else if (settings.resources.includes('security-groups')) {
    log.warn(
      {},
      "IAM cannot tell a deleted cluster's security group from any other, so add a condition of your own to DeleteSecurityGroups if you can",
    );
  }
  // Pods sign in to the reaper's own role. Any other template is for the roles that it assumes, which reach no further.
  const isOwnRole = !isTemplate || trust.some(isProvider);
  if (!isOwnRole && settings.roleArn)
    log.info({}, "this role assumes no other; for the reaper's own, --trust the management cluster's OIDC provider");
  if (isOwnRole && isTemplate) log.info({}, `of that provider, it trusts only ${serviceAccountIn(settings.namespace)}`);
  if (settings.roleArn && !isTemplate)
    log.info({}, 'attach it to the role in every account; only our own role needs ReachOtherAccounts');
  if (isOwnRole && settings.roleArn?.includes('{account}') && settings.account.length > 0)
    log.info({}, 'it reaches only the accounts in --account, so list every account that has a HostedCluster too');
  const policy = iamPolicy(isOwnRole ? settings : { ...settings, roleArn: undefined }, partition);
  const trusting = trustPolicy(trust, settings);
  warnIfTooLong(log, policy, isTemplate ? LIMITS.inline : LIMITS.managed);
  warnIfTooLong(log, trusting, LIMITS.trust);
  print(renderJSON(isTemplate ? roleTemplate(policy, trusting, isOwnRole ? undefined : settings.roleArn) : policy));
  return EXIT.done;
};
