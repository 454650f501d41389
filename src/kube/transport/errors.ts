import { Failure, type FailureKind } from '../../model/failure.ts';
import { GROUP } from '../../model/names.ts';
import { SECOND } from '../../model/values.ts';

interface Status {
  kind?: string;
  message?: string;
  reason?: string;
  details?: { kind?: string; name?: string; causes?: { reason?: string }[] };
}

const KINDS: Record<number, FailureKind> = {
  401: 'credentials',
  403: 'denied',
  404: 'not-found',
  409: 'conflict',
  429: 'throttled',
};

function parseStatus(body: string): Status {
  try {
    return (JSON.parse(body) as Status | null) ?? {};
  } catch {
    return { message: body.trim().slice(0, 200) };
  }
}

function missing(path: string, status: Status): [string, string] | undefined {
  if (status.details?.kind === 'namespaces') {
    const name = status.details.name ?? '';
    return [`namespace ${name} does not exist`, `Run \`kubectl create namespace ${name}\`, or pass --namespace.`];
  }
  if (status.details?.name) return undefined;
  if (path.startsWith(`/apis/${GROUP}/`)) {
    return [
      'the ClusterRecord CRD is not installed',
      'Install the chart, or run `kubectl apply -f chart/crds/`. `scan` works without it.',
    ];
  }
  if (path.startsWith('/apis/hypershift.')) {
    return ["HyperShift's CRDs are not installed", 'Point --kubeconfig or --context at the management cluster.'];
  }
  return undefined;
}

const CURES: Partial<Record<FailureKind, string>> = {
  denied: 'Grant this right with RBAC. `karpenter-reaper doctor` lists all that are missing.',
  throttled: 'The API server is overloaded; the next pass tries again.',
  unavailable: 'Check the health of the API server; the next pass tries again.',
};

/** The refusals that no grant to our own user would mend. */
function otherRefusal(httpStatus: number, { kind, message = '' }: Status): string | undefined {
  if (httpStatus === 407 || (httpStatus === 403 && kind !== 'Status'))
    return 'This is not the answer of an API server. Check the proxy or gateway on the way: proxy-url, HTTPS_PROXY, NO_PROXY.';
  if (httpStatus >= 300 && httpStatus < 400)
    return "Redirects are not followed. Put the API server's own address in the kubeconfig's server.";
  if (httpStatus !== 403) return undefined;
  if (message.includes('cannot impersonate'))
    return 'Grant the right to impersonate with RBAC, or take as, as-groups, as-uid and as-user-extra out of the kubeconfig.';
  if (message.includes('"system:anonymous"'))
    return "The kubeconfig's context has no credentials that the cluster knows. Log in to the cluster again.";
  return undefined;
}

/** What an answer other than 2xx means. `logIn` is the cure for a 401. */
export function failureOf(
  what: string,
  path: string,
  answer: { status: number; body: string; retryAfter?: string },
  logIn: string,
): Failure {
  const status = parseStatus(answer.body);
  // A namespace that is being deleted takes no new object, and says so with a 403. No right would mend that.
  const isNamespaceGoing = status.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating');
  if (isNamespaceGoing) return new Failure('not-found', `could not ${what}: ${status.message}`);
  const kind = KINDS[answer.status] ?? (answer.status >= 500 ? 'unavailable' : 'refused');
  const known = kind === 'not-found' ? missing(path, status) : undefined;
  const said = `${answer.status} ${status.reason ?? ''}`.trim() + (status.message ? `: ${status.message}` : '');
  return new Failure(kind, `could not ${what}: ${known?.[0] ?? said}`, {
    code: answer.status === 410 ? 'Expired' : status.reason || String(answer.status),
    cure: kind === 'credentials' ? logIn : (known?.[1] ?? otherRefusal(answer.status, status) ?? CURES[kind]),
    retryAfter: Number(answer.retryAfter) * SECOND || undefined,
  });
}

const NETWORK_CURES: [RegExp, string][] = [
  [/ALTNAME/, "Use a name that the certificate has, as the kubeconfig's server or its tls-server-name."],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "Check this machine's clock, and the dates of the API server's certificate."],
  [/SELF_SIGNED|^UNABLE_TO_|^CERT_/, "Give the cluster's CA as certificate-authority in the kubeconfig."],
  [/ALERT_.*(CERTIFICATE|UNKNOWN_CA)/, "Check the kubeconfig's client-certificate, or log in to the cluster again."],
];

/** For a request that got no answer, where the cause is not that the server is down. */
export function cureForNetworkError(error: unknown): string | undefined {
  if (error instanceof Failure) return error.cure;
  const { code = '' } = error as NodeJS.ErrnoException;
  return NETWORK_CURES.find(([pattern]) => pattern.test(code))?.[1];
}
