/** The one place where AWS's errors are classified. */
import { Failure, type FailureKind } from '../../model/failure.ts';
import type { Scope } from '../../model/scope.ts';
import { describeNetworkError } from '../../net/network.ts';
import { explainDenial } from './denials.ts';

const BY_CODE: [RegExp, FailureKind][] = [
  [/^(RequestLimitExceeded|SlowDown|TooManyRequests.*|.*Throttl.*|PriorRequestNotComplete)$/, 'throttled'],
  [/^(UnauthorizedOperation|AccessDenied.*|Forbidden.*)$/, 'denied'],
  [/^(OptInRequired|RegionDisabled.*)$/, 'barred'],
  [
    /^(AuthFailure|Blocked|PendingVerification|.*(Expired|Signature|Credentials|Token|UnrecognizedClient|IDPRejected).*)$/,
    'credentials',
  ],
  // EC2 sends this clear refusal as an HTTP 500.
  [/^Insufficient\w*Capacity$/, 'refused'],
  [/^OperationNotPermitted/, 'protected'],
  [/NotFound/, 'not-found'],
  [/^DependencyViolation$|InUse/, 'in-use'],
  [/^(InternalError|InternalFailure|ServiceUnavailable.*|Unavailable|RequestTimeout.*)$/, 'unavailable'],
];

const CURES: Partial<Record<FailureKind, string>> = {
  barred: 'Enable the region for the account, and STS in it, in the account settings; or stop naming that region.',
  credentials: 'Set AWS_PROFILE or AWS keys, or log in again; in a pod, check AWS_ROLE_ARN and its token.',
  throttled: "Other users of the account have used up AWS's rate limit; the next pass tries again.",
  unavailable: 'Check the network path to AWS and any proxy; the next pass tries again.',
  protected: 'Someone protected it on purpose. For an instance, the tag karpenter-reaper.io/force=true lifts that.',
};

/** Errors whose code alone would point at the wrong thing. Each pattern is tried on "code: message". */
const BY_TEXT: [RegExp, FailureKind, cure: string][] = [
  [
    // Worth a retry, which is signed with the time that AWS gave in this answer.
    /^(RequestTimeTooSkewed|RequestInTheFuture)|Signature (expired|not yet current)/,
    'unavailable',
    "This machine's clock is too far from AWS's for requests to be signed. Set it right.",
  ],
  [/^RequestExpired/, 'credentials', "Renew the credentials. If they are fresh, set this machine's clock right."],
  [
    /^IDPCommunicationError|^InvalidIdentityToken.*retrieve verification key/,
    'unavailable',
    "STS could not reach the cluster's OIDC issuer. If that lasts, check that its documents can be read from the internet.",
  ],
  [
    /^(InvalidIdentityToken|IDPRejectedClaim)/,
    'credentials',
    "The role's account needs an IAM OIDC provider with the issuer and audience of the web identity token.",
  ],
  [
    /^(Blocked|PendingVerification):/,
    'credentials',
    'AWS has blocked or not yet verified the account. Ask its support.',
  ],
  [
    /^(\w*(CERT_|_CERT|UNABLE_TO_VERIFY)\w*):/,
    'unavailable',
    "If a proxy or an endpoint has a private CA, name its PEM file in AWS_CA_BUNDLE or the profile's ca_bundle.",
  ],
  [
    /^ENOTFOUND: .*(fips|\.api\.aws$)/,
    'unavailable',
    'Not every service has a FIPS or dual-stack host in every region. Unset AWS_USE_FIPS_ENDPOINT and AWS_USE_DUALSTACK_ENDPOINT (or their profile settings), or name a host in AWS_ENDPOINT_URL_<SERVICE>.',
  ],
  [
    /^(ERR_INVALID_URL|EndpointError):/,
    'refused',
    "Check AWS_ENDPOINT_URL, AWS_USE_FIPS_ENDPOINT and AWS_USE_DUALSTACK_ENDPOINT, and the profile's settings for them.",
  ],
];

/** What the SDK calls an answer in which it found no error code of AWS's. */
const UNNAMED = /^(Unknown.*|(Syntax|Type)?Error|\d+)$/;

/** What each service says of keys that it does not know, as a region does of every key until it is enabled. */
const UNKNOWN_KEYS = /^(AuthFailure|InvalidClientTokenId|UnrecognizedClient.*)$/;

interface SdkError {
  name?: string;
  Code?: string;
  code?: string;
  message?: string;
  $metadata?: { httpStatusCode?: number; requestId?: string };
}

function kindOf(code: string, status: number | undefined, message: string): FailureKind {
  if (status === undefined && !/Credentials|Token/.test(code)) return 'unavailable';
  // A page token is no credential, and EC2 has no code of its own for an interface that is still attached.
  if (/(Pagination|Next)Token/.test(code)) return 'refused';
  if (code === 'InvalidParameterValue' && /currently in use/i.test(message)) return 'in-use';
  const named = BY_CODE.find(([pattern]) => pattern.test(code))?.[1];
  if (named) return named;
  if (status === 429) return 'throttled';
  // Only a named 4xx is AWS's own "no". A 200 that could not be parsed was cut short on the way.
  if (status === undefined || status < 400 || status >= 500 || status === 408 || UNNAMED.test(code))
    return 'unavailable';
  if (status === 401) return 'credentials';
  return status === 403 ? 'denied' : 'refused';
}

function explain(action: string, code: string, status: number | undefined, message: string): Explanation {
  const known = BY_TEXT.find(([pattern]) => pattern.test(`${code}: ${message}`));
  if (known) return { kind: known[1], cure: known[2] };
  const kind = kindOf(code, status, message);
  return kind === 'denied' ? explainDenial(action, message) : { kind, cure: CURES[kind] };
}

type Explanation = Pick<Failure, 'kind' | 'cure'>;

/** `action` is the IAM name of the call, such as ec2:DescribeInstances. */
export function classify(action: string, thrown: unknown): Failure {
  if (thrown instanceof Failure) return thrown;
  const error = thrown as SdkError;
  const status = error.$metadata?.httpStatusCode;
  const code = error.Code ?? (status === undefined ? error.code : undefined) ?? error.name ?? 'Unknown';
  if (UNNAMED.test(code) && (status === 401 || status === 403 || status === 407)) {
    return new Failure('unavailable', `${action} failed: HTTP ${status} from a proxy or firewall, not from AWS`, {
      code: 'proxy-refused',
      cure: "Have the proxy allow AWS's hosts, or list them in NO_PROXY.",
    });
  }
  const message = (describeNetworkError(thrown).split('\n')[0] ?? '').replace(
    / ?Encoded authorization failure message:.*/,
    '',
  );
  const { kind, cure } = explain(action, code, status, message);
  const text = `${action} failed: ${code}: ${message}`.slice(0, 600);
  return new Failure(kind, text, { code, cure, requestID: error.$metadata?.requestId });
}

export const isAboutUnknownKeys = (error: unknown): error is Failure =>
  error instanceof Failure && error.kind === 'credentials' && UNKNOWN_KEYS.test(error.code);

/** What "unknown keys" means in an opt-in region, when STS has just taken the same keys in another. */
export const notEnabled = ({ message, code, requestID }: Failure, { account, region }: Scope): Failure =>
  new Failure('barred', `account ${account} has not enabled the opt-in region ${region}: ${message}`, {
    code,
    requestID,
    cure: `Enable ${region} for the account, or stop naming it. If it is enabled, use keys from a regional STS endpoint: those of the global one may not be valid there.`,
  });
