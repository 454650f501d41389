/** The fake AWS, as a process of its own. Its parent sends `[command, argument]` messages, and each gets one answer. */
import { randomUUID } from 'node:crypto';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { AwsError } from '../../test/support/e2e/aws/errors.ts';
import { errorReply } from '../../test/support/e2e/aws/wire.ts';
import { listen } from '../../test/support/e2e/net.ts';
import { sleep } from '../../test/support/e2e/wait.ts';
import { clustersOf } from '../fleet.ts';
import { Throttled } from './buckets.ts';
import { EC2 } from './ec2.ts';
import { Region } from './region.ts';
import { CLOUDTRAIL, EKS, ELB, PRICING, STS, tagging } from './services.ts';

const LATENCY = 20;

const regions = new Map();
let services, tally;

function regionOf({ account, region }) {
  const key = `${account}/${region}`;
  if (!regions.has(key)) regions.set(key, new Region(account, region));
  return regions.get(key);
}

function parse({ url, headers }, body) {
  const [, account, region, service] = /Credential=\D*(\d{12})\/\d+\/([^/]+)\/([^/]+)/.exec(headers.authorization);
  const call = { account, region, service, requestID: randomUUID() };
  if (headers['x-amz-target'])
    return { ...call, action: headers['x-amz-target'].split('.')[1], params: JSON.parse(body) };
  const params = Object.fromEntries(new URLSearchParams(service === 'eks' ? url.split('?')[1] : body));
  return { ...call, action: service === 'eks' ? 'ListClusters' : params.Action, params };
}

function answer(call) {
  tally.calls[call.action] = (tally.calls[call.action] ?? 0) + 1;
  try {
    const action = services[call.service]?.[call.action];
    if (!action) throw new AwsError('InvalidAction', `The benchmark expects no ${call.service}:${call.action}`);
    return action(call, regionOf(call), tally);
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    if (error instanceof Throttled) tally.throttled++;
    else tally.refused.push(`${call.action}: ${error.message}`);
    return errorReply(call, error.code, error.message, error.status);
  }
}

async function handle(request, response) {
  const latency = sleep(LATENCY);
  const call = parse(request, await text(request));
  const { status, headers, body } = answer(call);
  tally.bytes += Buffer.byteLength(body);
  await latency;
  response.writeHead(status, { ...headers, 'x-amzn-requestid': call.requestID }).end(body);
}

const COMMANDS = {
  async listen({ tls, tagKeysPage }) {
    services = {
      ec2: EC2,
      sts: STS,
      eks: EKS,
      elasticloadbalancing: ELB,
      cloudtrail: CLOUDTRAIL,
      pricing: PRICING,
      tagging: tagging(tagKeysPage),
    };
    return (await listen(https.createServer({ ...tls, keepAliveTimeout: 60_000 }, handle))).port;
  },

  /** Starts afresh, with full buckets. Answers with the IDs of the leaks. */
  load({ fleet, nodes, instant }) {
    regions.clear();
    tally = { calls: {}, bytes: 0, throttled: 0, described: 0, terminated: [], refused: [] };
    return clustersOf(fleet).flatMap((cluster) => {
      regionOf(cluster).terminatesAtOnce = instant;
      const instances = regionOf(cluster).add(cluster, nodes[cluster.state], nodes.machines);
      return ['dead', 'dying'].includes(cluster.state) ? instances.map(({ id }) => id) : [];
    });
  },

  tally: () => tally,
};

process.on('message', async ([command, argument]) => process.send(await COMMANDS[command](argument)));
process.on('disconnect', () => process.exit());
