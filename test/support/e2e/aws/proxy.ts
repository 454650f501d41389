import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { FaultProxy } from '../fault-proxy.ts';
import { listen } from '../net.ts';
import { eventOf, lookUpEvents } from './cloudtrail.ts';
import { deleteNetworkInterface, deleteSecurityGroup } from './dependencies.ts';
import { describe } from './describe.ts';
import { AwsError } from './errors.ts';
import { Inventory, LISTINGS } from './inventory.ts';
import {
  describeImages,
  describeInstanceTypeOfferings,
  describeInstanceTypes,
  describeSubnets,
  noLaunchLimits,
  runInstances,
} from './launch.ts';
import { describeSpotPriceHistory, getProducts } from './prices.ts';
import { describeRegions } from './regions.ts';
import { accountOfKey, REGION } from './scope.ts';
import { getResources, getTagKeys, taggedResources } from './tagging.ts';
import { modifyInstance, terminate } from './terminate.ts';
import { deleteLoadBalancer, deleteNatGateway, deleteSubnet, deleteVpc } from './vpc.ts';
import { errorReply, JSON_SERVICES, listOf, textOf } from './wire.ts';

/** The calls in which moto differs from AWS. */
const MENDED = {
  ...Object.fromEntries(Object.keys(LISTINGS).map((action) => [`ec2:${action}`, describe])),
  'ec2:DescribeImages': describeImages,
  'ec2:DescribeInstanceTypeOfferings': describeInstanceTypeOfferings,
  'ec2:DescribeInstanceTypes': describeInstanceTypes,
  'ec2:DescribeSubnets': describeSubnets,
  'ec2:RunInstances': runInstances,
  'ec2:TerminateInstances': terminate,
  'ec2:ModifyInstanceAttribute': modifyInstance,
  'ec2:DeleteSecurityGroup': deleteSecurityGroup,
  'ec2:DeleteNetworkInterface': deleteNetworkInterface,
  'ec2:DeleteNatGateway': deleteNatGateway,
  'ec2:DeleteSubnet': deleteSubnet,
  'ec2:DeleteVpc': deleteVpc,
  'elbv2:DeleteLoadBalancer': deleteLoadBalancer,
  'ec2:DescribeRegions': describeRegions,
  'ec2:DescribeSpotPriceHistory': describeSpotPriceHistory,
  'pricing:GetProducts': getProducts,
  'cloudtrail:LookupEvents': (call, proxy) => lookUpEvents(call, proxy.trailOf(call), proxy),
  'tagging:GetTagKeys': getTagKeys,
  'tagging:GetResources': getResources,
};

/** Each fault's status, its code in EC2, and its code in the other services. */
const FAULTS = {
  throttled: [400, 'RequestLimitExceeded', 'ThrottlingException'],
  denied: [403, 'UnauthorizedOperation', 'AccessDeniedException'],
  expired: [400, 'RequestExpired', 'ExpiredTokenException'],
  unauthenticated: [401, 'AuthFailure', 'UnrecognizedClientException'],
  unavailable: [503, 'Unavailable', 'ServiceUnavailableException'],
};
const QUERY_CODES = {
  ThrottlingException: 'Throttling',
  AccessDeniedException: 'AccessDenied',
  ExpiredTokenException: 'ExpiredToken',
  UnrecognizedClientException: 'InvalidClientTokenId',
  ServiceUnavailableException: 'ServiceUnavailable',
};

const TARGET_PARAMS =
  'InstanceId LaunchTemplateId NetworkInterfaceId GroupId VolumeId LoadBalancerName LoadBalancerArn TargetGroupArn';

const idsOf = (params) => TARGET_PARAMS.split(' ').flatMap((name) => params[name] ?? listOf(params, name));

/**
 * In front of moto. A call has `service` (ec2, elb, elbv2, tagging, eks, sts, cloudtrail, pricing), `action`, `account`,
 * `region`, `params`, `ids`, `write`, `dryRun`, `requestID`, `session`, `userAgent`, and `run`: a first path segment like
 * `run-7` in the endpoint's URL.
 * A write or a dry run has `targets`, each with the `arn` and `tags` that it had when the call came.
 */
export class AwsProxy extends FaultProxy {
  constructor(moto) {
    super();
    this.moto = moto;
    this.now = () => Date.now();
    this.reset();
  }

  async start() {
    this.listener = await listen(http.createServer(this.handle));
    this.url = `http://127.0.0.1:${this.listener.port}`;
  }

  reset() {
    super.reset();
    this.listener?.disconnect();
    this.inventory = new Inventory(this.moto);
    this.listed = new Map();
    this.sessions = new Map();
    this.trails = new Map();
    /** CloudTrail shows the DescribeInstances calls that come through here, unless it is late. */
    this.isTrailLate = false;
    this.enabledRegions = new Map();
    this.launchLimits = noLaunchLimits();
    /** Cuts the lists of EC2, CloudTrail and the Tagging and Pricing APIs into pages of this size. */
    this.pageSize = undefined;
    /** Puts an empty page before each page of those lists. */
    this.emptyPages = false;
  }

  async parse({ method, url, headers }, body) {
    const [, run, path] = /^(?:\/(run-\d+))?(.*)$/.exec(url);
    const [, accessKey, region = REGION, signer = 'sts'] =
      /Credential=(.*?)\/\d+\/(.*?)\/(.*?)\//.exec(headers.authorization) ?? [];
    const target = headers['x-amz-target'];
    const params = target ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body || path.split('?')[1]));
    const service = signer !== 'elasticloadbalancing' ? signer : params.Version === '2012-06-01' ? 'elb' : 'elbv2';
    const restAction = method === 'GET' && /^\/clusters\/?(\?|$)/.test(path) ? 'ListClusters' : `${method} ${path}`;
    const action = target?.split('.')[1] ?? params.Action ?? restAction;
    const { account = accountOfKey(accessKey), session } = this.sessions.get(accessKey) ?? {};
    const dryRun = params.DryRun === 'true';
    const write = !dryRun && !/^(Describe|Get|List|Lookup|AssumeRole)/.test(action);
    const call = {
      run,
      service,
      action,
      account,
      region,
      accessKey,
      session,
      userAgent: headers['user-agent'],
      params,
      dryRun,
      write,
      ids: idsOf(params),
    };
    if (write || dryRun) call.targets = await this.#targets(call);
    const passedOn = { 'content-type': headers['content-type'] ?? 'application/json' };
    return { ...call, requestID: randomUUID(), method, path: path || '/', headers: passedOn, body };
  }

  async #targets(call) {
    const all = [...(await taggedResources(call, this))];
    return all
      .filter(([arn]) => call.ids.some((id) => arn === id || arn.endsWith(`/${id}`)))
      .map(([arn, tags]) => ({ arn, tags }));
  }

  async forward(call) {
    if (call.action === 'DescribeInstances' && !this.isTrailLate) this.trailOf(call).push(eventOf(call, this.now()));
    const reply = call.dryRun
      ? errorReply(call, 'DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', 412)
      : await this.#carryOut(call);
    if (call.action.startsWith('AssumeRole') && reply.status === 200) {
      const { RoleArn, RoleSessionName } = call.params;
      this.sessions.set(textOf(reply.body, 'AccessKeyId'), {
        account: RoleArn.split(':')[4],
        session: RoleSessionName,
      });
    }
    return { ...reply, headers: { ...reply.headers, 'x-amzn-requestid': call.requestID } };
  }

  async #carryOut(call) {
    try {
      return await (MENDED[`${call.service}:${call.action}`]?.(call, this) ?? this.moto.send(call));
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      return errorReply(call, error.code, error.message, error.status);
    }
  }

  /** CloudTrail's events in an account and region, newest first. */
  trailOf({ account, region }) {
    const key = `${account}/${region}`;
    if (!this.trails.has(key)) this.trails.set(key, []);
    return this.trails.get(key).sort((a, b) => b.at - a.at);
  }

  writes() {
    return this.seen({ write: true });
  }

  /** Answers with one of FAULTS, in the words of the call's service. */
  fail(match, fault: keyof typeof FAULTS, options) {
    const [status, ec2, json] = FAULTS[fault];
    const codeOf = (service) => (service === 'ec2' ? ec2 : JSON_SERVICES.includes(service) ? json : QUERY_CODES[json]);
    return this.on(
      match,
      (call) => errorReply(call, codeOf(call.service), `${call.action}: ${fault}`, status),
      options,
    );
  }
}
