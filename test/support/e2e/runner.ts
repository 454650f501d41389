import assert from 'node:assert/strict';
import { join } from 'node:path';
import { allows, iamAction } from './aws/iam.ts';
import { Child, tempDir } from './children.ts';
import { Result } from './result.ts';
import { ROOT } from './tools.ts';

export const COMMAND = join(ROOT, 'dist/karpenter-reaper.js');

/** The flags that bear on the IAM policy, and whether each takes a value. */
const POLICY_FLAGS = {
  '--no-dry-run': false,
  '--lift-protection': false,
  '--cloudtrail': false,
  '--no-cloudtrail': false,
  '--no-eks-check': false,
  '--no-prices': false,
  '--resources': true,
  '--require-tag': true,
  '--region': true,
  '--role-arn': true,
  '--external-id': true,
  '--config': true,
  '--no-inherit': false,
};

const policyFlagsIn = (args) =>
  args.filter((arg, n) => arg.split('=')[0] in POLICY_FLAGS || POLICY_FLAGS[args[n - 1]] === true);

/** A test of one rule goes without these, so that they cannot hide its result. A flag still turns each on. */
export const GUARDS_OFF = {
  KARPENTER_REAPER_CLOUDTRAIL: 'false',
  KARPENTER_REAPER_CANARY: '0',
  KARPENTER_REAPER_LEAK_LIMIT: 'off',
};

/** From Node 22 on, this saves each run most of the compiling of the bundle. */
const NODE_COMPILE_CACHE = tempDir('compiled');

let runs = 0;

const words = (args) => (typeof args === 'string' ? args.split(' ').filter(Boolean) : args);

/**
 * Runs the built command with nothing of this process's environment but PATH, and fails if it makes an AWS call that
 * `iam-policy` would not allow under the same settings. Arguments are an array, or a string that is split on spaces.
 * Options: `env` (undefined removes a variable), `input`, `status` (the one expected; null for any), `clockAhead`
 * (of the API server's, in milliseconds), and `policyFlags` for settings that reach the command in another way than by
 * flags or variables.
 */
export class Runner {
  #children = [];
  #policies = new Map();
  #guards;

  constructor(kube, aws, command = COMMAND, guards = command === COMMAND ? GUARDS_OFF : {}) {
    Object.assign(this, { kube, aws, command, guards });
    this.#guards = guards;
  }

  /** Until the test ends, every run has the guards that a user gets. */
  onDefaults() {
    this.#guards = {};
    return this;
  }

  async reset() {
    this.#guards = this.guards;
    await Promise.all(this.#children.splice(0).map((child) => child.kill()));
  }

  /** A Child, with `done()` for its Result. */
  spawn(args, { env: given, input, policyFlags, clockAhead = 0 } = {}) {
    const env = { ...this.#guards, ...given };
    const run = `run-${++runs}`;
    const home = tempDir('home');
    const all = {
      PATH: process.env.PATH,
      HOME: home,
      NODE_COMPILE_CACHE,
      KUBECONFIG: this.kube.adminKubeconfig,
      ...this.aws.env,
      ...env,
    };
    all.AWS_ENDPOINT_URL += `/${run}`;
    const ahead = this.kube.proxy.ahead + clockAhead;
    all.WRONG_CLOCK_MS ??= ahead;
    const clock = ahead ? ['--require', join(ROOT, 'test/support/wrong-clock.cjs')] : [];
    const child = new Child(process.execPath, [...clock, this.command, ...words(args)], { env: all, cwd: home, input });
    this.#children.push(child);
    child.done = async () => {
      const result = new Result({ args: words(args), ...(await child.exited), awsCalls: this.aws.proxy.seen({ run }) });
      const [crash] = [...this.aws.proxy.crashes, ...this.kube.proxy.crashes];
      if (crash) throw crash;
      await this.#holdAgainstPolicy(result, policyFlags ?? policyFlagsIn(result.args), env);
      return result;
    };
    return child;
  }

  async run(args, { status = 0, ...options } = {}) {
    const result = await this.spawn(args, options).done();
    if (status !== null) assert.equal(result.status, status, `Expected exit status ${status} from ${result}`);
    return result;
  }

  scan(args = [], options) {
    return this.run(['scan', '-o', 'json', ...words(args)], options);
  }

  dryRun(args = [], options) {
    return this.run(['reap', '-o', 'json', ...words(args)], options);
  }

  /** A real pass with the default grace period. */
  reap(args = [], options) {
    return this.dryRun(['--no-dry-run', ...words(args)], options);
  }

  /** A real pass with no grace period: only a rule other than time can save anything from it. */
  reapNow(args = [], options) {
    return this.reap(['--grace-period', '0', ...words(args)], options);
  }

  policy(flags = [], env = {}) {
    const settings = Object.fromEntries(
      Object.entries({ ...this.#guards, ...env }).filter(([name]) => /^KARPENTER_REAPER_|^AWS_REGION$/.test(name)),
    );
    const key = JSON.stringify([flags, settings]);
    if (!this.#policies.has(key)) {
      // No kubeconfig, so that a fault or a ConfigMap of one test cannot shape a policy that later tests reuse.
      const options = { env: { KARPENTER_REAPER_CLOUDTRAIL: undefined, ...settings, KUBECONFIG: undefined } };
      this.#policies.set(
        key,
        this.run(['iam-policy', ...words(flags)], options).then(({ json }) => json),
      );
    }
    return this.#policies.get(key);
  }

  async #holdAgainstPolicy(result, flags, env) {
    if (result.awsCalls.length === 0) return;
    assert.notEqual(result.args[0], 'iam-policy', 'iam-policy must not call AWS');
    const policy = await this.policy(flags, env);
    const refused = result.awsCalls.filter((call) => !allows(policy, call));
    const names = refused.map((call) => [iamAction(call), ...call.ids].join(' '));
    assert.deepEqual(
      names,
      [],
      `"iam-policy ${words(flags).join(' ')}" does not allow ${names.join(', ')}, called by ${result}`,
    );
  }
}
