/** AWS's denials name the sort of policy that said no. Attaching our policy cures only one of them. */
import type { FailureKind } from '../../model/failure.ts';

const ATTACH =
  'Attach the policy that `karpenter-reaper iam-policy` prints for the same settings; for passes that delete, add --no-dry-run.';

export const TRUST = "Check the role's trust policy.";

/** The flags that do without a service. */
const WAYS_ROUND: Record<string, string> = {
  eks: ' If it denies all of EKS, pass --no-eks-check.',
  cloudtrail: ' Or pass --no-cloudtrail, and lose the surest sign that a cluster runs elsewhere.',
  elasticloadbalancing: ' Or leave load-balancers and target-groups out of --resources.',
};

const TAG_SESSION = 'sts:TagSession';

/** `action` is the IAM name of the call, and `message` is AWS's. */
export function explainDenial(action: string, message: string): { kind: FailureKind; cure: string } {
  const [name = action] = message.includes(TAG_SESSION) ? [TAG_SESSION] : action.split(' ');
  // EKS may not say that it is the organisation's policy that denies it.
  const withoutEks = name.startsWith('eks:') ? ' If EKS must stay denied, pass --no-eks-check.' : '';
  const denied = (cure: string): { kind: FailureKind; cure: string } => ({ kind: 'denied', cure: cure + withoutEks });

  const organisation = /(service|resource) control polic/i.exec(message)?.[1]?.toLowerCase();
  if (organisation) {
    const wayRound = WAYS_ROUND[name.split(':')[0] ?? ''] ?? '';
    const cure = `A ${organisation} control policy of the AWS organisation forbids this, and no IAM policy overrides that. Ask its administrators to allow ${name} in this account and region.${wayRound}`;
    return { kind: 'barred', cure };
  }
  if (/permissions boundary/i.test(message))
    return denied(`Allow ${name} in the permissions boundary of the role or user, which caps its other policies.`);
  if (/session policy/i.test(message))
    return denied(`Allow ${name} in the session policy that was passed by whatever issued these credentials.`);
  if (/VPC endpoint policy/i.test(message))
    return denied(`Allow ${name} for this role or user in the policy of the VPC endpoint that the call went through.`);
  if (/explicit deny/i.test(message))
    return denied(`A Deny statement covers ${name}, and beats any Allow. Find it in the role's or user's policies.`);
  if (name === TAG_SESSION) {
    return denied(
      `These credentials pass on session tags, as EKS Pod Identity's do. Allow ${TAG_SESSION} beside sts:AssumeRole, both in the target role's trust policy and in our own policy, as \`karpenter-reaper iam-policy\` does.`,
    );
  }
  if (name.startsWith('sts:AssumeRole')) return denied(TRUST);
  if (/identity-based policy/i.test(message)) return denied(ATTACH);
  return denied(`${ATTACH} If it is attached, look for a service control policy or a permissions boundary.`);
}
