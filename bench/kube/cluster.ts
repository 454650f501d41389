/**
 * A real API server, filled quickly: it validates and stores one object of each kind, and copies of what it stored go
 * straight into etcd. Everything that is measured goes through the API server.
 */
import assert from 'node:assert/strict';
import { chunks } from '../../src/model/collections.ts';
import { FINALIZER } from '../../src/model/names.ts';
import { DAY, SECOND } from '../../src/model/values.ts';
import { pathOf } from '../../test/support/e2e/kube/client.ts';
import { ManagementCluster } from '../../test/support/e2e/kube/management-cluster.ts';
import { deadEnd, send } from '../../test/support/e2e/net.ts';
import { until } from '../../test/support/e2e/wait.ts';
import { hashOf } from '../fleet.ts';
import { Etcd } from './etcd.ts';
import { lifelike } from './lifelike.ts';

const HYPERSHIFT = '/registry/hypershift.openshift.io/';
const RECORDS = '/registry/karpenter-reaper.io/clusterrecords/';
const ARCHIVED = 'ledger.karpenter-reaper.io/archived';

/** An etcd from 3.5.13 tells its version as soon as the API server asks. This one can only be told to do so often. */
export const NOTIFY_EVERY = '200ms';

const MODEL = { name: 'model', infraID: 'model-00000', account: '999999999999', region: 'ap-south-1' };

const KINDS = ['HostedCluster', 'HostedControlPlane'];

/** The same in every copy, so that a copy of a record names the copies of its HostedCluster and control plane. */
const uidOf = (kind, { infraID }) =>
  hashOf(kind + infraID).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');

/** An etcd entry about cluster `from`, as it would be about `to`. */
function copy({ key, value }, from, to, edit) {
  const rename = (text) =>
    ['infraID', 'name', 'account', 'region'].reduce((all, field) => all.replaceAll(from[field], to[field]), text);
  const withUIDs = KINDS.reduce((all, kind) => all.replaceAll(uidOf(kind, from), uidOf(kind, to)), value);
  const object = JSON.parse(rename(withUIDs));
  object.metadata.uid = uidOf(object.kind, to);
  edit(object);
  return { key: rename(key), value: JSON.stringify(object) };
}

export class BenchCluster extends ManagementCluster {
  async start(notifyEvery = NOTIFY_EVERY) {
    await super.start({ notifyEvery });
    this.etcd = new Etcd(this.server.etcdURL);
    // An endpoint that a live cluster has too is never probed, so the dead have their own.
    this.silence = await deadEnd();
    for (const [plural, { object, status }] of Object.entries(lifelike(MODEL, this.deadEnd.port))) {
      await this.ensureNamespace(object.metadata.namespace);
      await this.create(plural, object);
      await this.patchStatus(plural, object.metadata, status);
    }
    this.models = await this.etcd.read(HYPERSHIFT);
    await this.etcd.remove(HYPERSHIFT);
    return this;
  }

  async stop() {
    await Promise.all([this.silence?.close(), super.stop()]);
  }

  /** Adds a HostedCluster and a HostedControlPlane for each. */
  async add(clusters, { gated = false } = {}) {
    const entries = clusters.flatMap((cluster) =>
      this.models.map((model) =>
        copy(model, MODEL, cluster, ({ kind, metadata, status }) => {
          if (gated && kind === 'HostedCluster') metadata.finalizers.push(FINALIZER.gate);
          if (cluster.state !== 'live') status.controlPlaneEndpoint.port = this.silence.port;
        }),
      ),
    );
    await this.etcd.write(entries);
  }

  async drop(clusters) {
    for (const cluster of clusters) {
      for (const model of this.models) await this.etcd.remove(copy(model, MODEL, cluster, () => {}).key);
    }
  }

  /** Gives each of `others` a copy of `record`, which is about `first`, with every time in it moved back by `ageOf` it. */
  async copyRecord({ key, value }, first, others, ageOf) {
    const earlier = (ms) =>
      value.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) =>
        new Date(Date.parse(time) - ms).toISOString().replace(/\.\d+/, ''),
      );
    const copyFor = (other) =>
      copy({ key, value: earlier(ageOf(other)) }, first, other, ({ metadata: { labels }, spec, status }) => {
        if (spec.archivedAt) labels[ARCHIVED] = String(labels[ARCHIVED] - Math.round(ageOf(other) / SECOND));
        else spec.hostedCluster.firstSeenAt = new Date(Date.now() - 60 * DAY).toISOString();
        for (const one of status.deletions ?? [])
          one.ids = one.ids.map((id) => `i-${hashOf(id + other.infraID).slice(0, 17)}`);
      });
    for (const some of chunks(others, 5000)) await this.etcd.write(some.map(copyFor));
  }

  records(prefix = '') {
    return this.etcd.read(RECORDS + prefix);
  }

  /** Puts back, as `before` has them, the records of these names. */
  async undoRecords(before, names) {
    const changed = before.filter(({ key }) => names.has(key.slice(RECORDS.length)));
    assert.equal(changed.length, names.size, 'no new record may be made');
    await this.etcd.write(changed);
  }

  /** Waits until the API server's caches have caught up with etcd, which a list from a cache makes sure of. */
  async settle() {
    for (const plural of this.crds) {
      const list = (query) => this.request('GET', `${pathOf(plural)}?${query}`, undefined, [429, 503, 504]);
      const listed = async () => {
        const version = (await list('limit=1'))?.metadata.resourceVersion;
        return version && list(`fieldSelector=metadata.name=-&resourceVersion=${version}`);
      };
      await until(`${plural} are cached`, listed, 600_000);
    }
  }

  /** The API server's CPU time so far, by its own metrics. */
  async cpuSeconds() {
    const { url, tls, tokens } = this.server;
    const { body } = await send(`${url}/metrics`, {
      ca: tls.cert,
      headers: { authorization: `Bearer ${tokens.admin}` },
    });
    return Number(/^process_cpu_seconds_total (\S+)$/m.exec(body)[1]);
  }
}
