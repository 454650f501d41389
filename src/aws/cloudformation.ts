/** The reaper's role as a CloudFormation template. It names no account of its own, so that a StackSet can use it. */
import { unique } from '../model/collections.ts';
import { PROGRAM } from '../model/names.ts';
import type { Settings } from '../model/settings.ts';

const PROVIDER = ':oidc-provider/';

export const isProvider = (arn: string): boolean => arn.includes(PROVIDER);

export const serviceAccountIn = (namespace: string): string => `system:serviceaccount:${namespace}:${PROGRAM}`;

/** A provider vouches for every pod of its cluster, so the statement names our service account. */
function trustInProvider(arn: string, { namespace }: Settings): object {
  const Condition = { StringEquals: { [`${arn.split(PROVIDER)[1]}:sub`]: serviceAccountIn(namespace) } };
  return { Effect: 'Allow', Action: 'sts:AssumeRoleWithWebIdentity', Principal: { Federated: arn }, Condition };
}

/** All share two statements, since a trust policy has little room. */
function trustInPrincipals(arns: string[], { externalId }: Settings): object[] {
  if (arns.length === 0) return [];
  const Condition = externalId && { StringEquals: { 'sts:ExternalId': externalId } };
  return [
    { Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { AWS: arns }, Condition },
    // For EKS Pod Identity, whose sessions carry tags. By itself it lets nobody in.
    { Effect: 'Allow', Action: 'sts:TagSession', Principal: { AWS: arns } },
  ];
}

export function trustPolicy(trusted: string[], settings: Settings): object {
  const arns = unique(trusted);
  const [providers, principals] = [arns.filter(isProvider), arns.filter((arn) => !isProvider(arn))];
  return {
    Version: '2012-10-17',
    Statement: [...providers.map((arn) => trustInProvider(arn, settings)), ...trustInPrincipals(principals, settings)],
  };
}

const inEachAccount = (text: string): string | object =>
  text.includes('{account}') ? { 'Fn::Sub': text.replaceAll('{account}', '${AWS::AccountId}') } : text;

/** `roleArn` gives the role its path and name, so that passes find it. */
export function roleTemplate(policy: object, trust: object, roleArn = `:role/${PROGRAM}`): object {
  const [, path = '/', name = PROGRAM] = /:role(\/(?:.*\/)?)(.+)$/.exec(roleArn) ?? [];
  return {
    AWSTemplateFormatVersion: '2010-09-09',
    Description: `The IAM role of ${PROGRAM}. A role is global, so deploy this to one region of each account.`,
    Resources: {
      Role: {
        Type: 'AWS::IAM::Role',
        Properties: {
          RoleName: inEachAccount(name),
          Path: inEachAccount(path),
          AssumeRolePolicyDocument: trust,
          Policies: [{ PolicyName: 'reaper', PolicyDocument: policy }],
        },
      },
    },
    Outputs: { RoleArn: { Value: { 'Fn::GetAtt': ['Role', 'Arn'] } } },
  };
}
