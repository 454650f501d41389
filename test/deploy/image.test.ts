import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Buildah } from './support/buildah.ts';
import { preparePod } from './support/pod-files.ts';
import { read } from './support/rules.ts';
import { aws, BASE, install, kube, leak, named, NO_WAIT, useSite } from './support/site.ts';

const IMAGE = 'localhost/karpenter-reaper';
/** Like one that OpenShift assigns: it is in no passwd file, and owns nothing. */
const ANY_USER = '--user=1000680000:0';

describe('the image', () => {
  let buildah, container, config;

  before(async function () {
    this.timeout(1_200_000);
    buildah = new Buildah();
    await buildah.buildImage(IMAGE);
    container = await buildah.run('from', '--pull=never', IMAGE);
    config = JSON.parse(await buildah.run('inspect', '--type=image', IMAGE)).OCIv1.config;
  });

  after(() => buildah.try('rm', '--all'));

  const run = (options, args) => buildah.run('run', ...options, container, '--', ...config.Entrypoint, ...args);

  it('runs demo under an arbitrary user ID', async () => {
    assert.match(await run([ANY_USER], ['demo']), /clean/);
  });

  it('runs on Node 24 as a numbered user who is not root, unless told', async () => {
    assert.match(config.User, /^[1-9]\d*(:\d+)?$/);
    assert.match(read('Dockerfile'), /^ARG BASE_IMAGE=\S+\/node:24\b/m);
    const shown = await buildah.run('run', container, '--', 'node', '-p', 'process.getuid() + " " + process.version');
    assert.match(shown, new RegExp(`^${parseInt(config.User)} v24\\.`));
  });

  it("has the package's version in its command, its label and its SBOM", async () => {
    const { version } = JSON.parse(read('package.json'));
    assert.equal(await run([], ['--version']), version);
    assert.equal(config.Labels['org.opencontainers.image.version'], version);
    const sbom = await buildah.run(
      'run',
      container,
      '--',
      'node',
      '-p',
      'require("./dist/karpenter-reaper.cdx.json").metadata.component.version',
    );
    assert.equal(sbom, version);
  });

  it('has the bundle, and nothing else of the build', async () => {
    const root = await buildah.run('mount', container);
    assert.deepEqual(readdirSync(join(root, config.WorkingDir)).sort(), ['LICENSE', 'dist', 'package.json']);
    assert.ok(!readdirSync(root).includes('build'));
  });

  describe("as the CronJob's pod", () => {
    useSite();

    it('reaps, with real mount paths and the in-cluster configuration', async () => {
      await install({ ...BASE, dryRun: false, settings: NO_WAIT });
      await kube.hostedCluster('live-a1b2c');
      const live = await aws.instances('live-a1b2c', 1);
      const leaked = await leak('prod-x7k2p');

      // The API server adds the service account's volume to a pod that it only pretends to create.
      const { spec } = (await kube.get('cronjobs', named())).spec.jobTemplate.spec.template;
      const pods = `/api/v1/namespaces/${named().namespace}/pods?dryRun=All`;
      const { args, env, mounts } = await preparePod(
        kube,
        await kube.request('POST', pods, { metadata: named(), spec }),
      );
      const variables = {
        ...env,
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: kube.server.port,
        AWS_ENDPOINT_URL: aws.proxy.url,
        // It hangs up on every caller, and the cluster's own API server must not be sent there.
        HTTPS_PROXY: `http://127.0.0.1:${kube.deadEnd.port}`,
      };
      await run(
        [
          ANY_USER,
          ...Object.entries(variables).map((pair) => `--env=${pair.join('=')}`),
          ...Object.entries(mounts).map(([path, folder]) => `--volume=${folder}:${path}:ro`),
        ],
        args,
      );
      assert.deepEqual(await aws.surviving([...live, ...leaked]), live);
    });
  });
});
