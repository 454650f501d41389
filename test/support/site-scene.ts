/** The sandbox as an installation with a values file: passes on the schedule, a HyperShift, and a person with a shell. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { Invocation } from '../../src/cli/invocation.ts';
import { parseSettings } from '../../src/cli/settings/file.ts';
import { resolveSettings } from '../../src/cli/settings/resolve.ts';
import { waitUntilFinished } from '../../src/cli/wait.ts';
import { unchain } from '../../src/model/shell.ts';
import { SECOND, toTime } from '../../src/model/values.ts';
import { HYPERSHIFT } from './scene.ts';
import { KARPENTER, TeardownScene } from './teardown-scene.ts';

const settingsIn = (file) => parse(readFileSync(`chart/${file}`, 'utf8')).settings;

/** The settings that the chart installs. */
export const SITES = {
  'the defaults': {},
  'values-production.yaml': settingsIn('values-production.yaml'),
  'values-ci.yaml': settingsIn('values-ci.yaml'),
};

const wordsOf = (command) => command.match(/(?:'[^']*'|\S)+/g).map((word) => word.replace(/['"]/g, ''));

/** `--only prod`, `--only=prod`, `--wait` and `--no-dry-run`, as the CLI's options. */
function optionsIn(words) {
  const options = {};
  words.forEach((word, index) => {
    const [, no, flag, attached] = /^--(no-)?([\w-]+)(?:=(.*))?$/.exec(word) ?? [];
    if (!flag) return;
    const key = flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
    const value = attached ?? (/^[^-]/.test(words[index + 1] ?? '') ? words[index + 1] : !no);
    options[key] = ['enforce', 'resources'].includes(key) ? [value] : value;
  });
  return options;
}

export class SiteScene extends TeardownScene {
  /** The infraIDs whose NodeClaims never finish, as without Karpenter's IAM role. Others finish when their instances end. */
  stuckNodeClaims = new Set();
  /** What the commands that were typed have logged. */
  said = [];

  constructor(values) {
    super();
    this.installed = parseSettings(stringify({ dryRun: false, ...values }), 'the chart');
    this.settings = resolveSettings([this.installed]).settings;
    const tick = () => {
      this.#reconcile();
      this.clock.after(30 * SECOND, tick);
    };
    tick();
  }

  /** A Karpenter polls while its pod runs. A control plane that is being deleted goes once Karpenter lets it. */
  #reconcile() {
    for (const plane of [...this.cluster.planes.values()]) {
      const { infraID } = plane;
      this.aws().polls.push({ infraID, at: toTime(this.clock.now()), caller: 'its own Karpenter' });
      if (!plane.deletionTimestamp || plane.pausedUntil) continue;
      const hasNodes = this.aws()
        .find('instances', [infraID])
        .some(({ state }) => state !== 'terminated');
      if (plane.finalizers.includes(KARPENTER) && (hasNodes || this.stuckNodeClaims.has(infraID))) continue;
      this.removePlane(infraID);
      const finalizers = this.finalizers(infraID);
      if (finalizers) this.edit(infraID, { finalizers: finalizers.filter((name) => name !== HYPERSHIFT) });
    }
  }

  /** Runs a line that `explain` or the manual gives, as from a laptop that inherits the installed settings. */
  async type(line) {
    for (const command of unchain(line)) {
      const [program, verb, ...words] = wordsOf(command);
      const run = this.#commands[`${program} ${verb}`];
      assert.ok(run, `The sandbox cannot run: ${command}`);
      await run(words, optionsIn(words));
    }
  }

  #commands = {
    'kubectl annotate': (words) => {
      const [kind, name, change] = words.filter((word) => word !== '--overwrite');
      assert.equal(kind, 'clusterrecord');
      this.cluster.annotateRecord(name, Object.fromEntries([change.split('=')]));
    },
    'kubectl patch': (words) => {
      assert.equal(words[0], 'hostedcontrolplane');
      assert.equal(words[words.indexOf('-p') + 1], '{spec:{pausedUntil:null}}');
      this.editPlane(words[1], { pausedUntil: undefined });
    },
    'kubectl delete': ([kind, name]) => {
      assert.equal(kind, 'hostedcontrolplane');
      this.deletePlane(name);
    },
    'aws ec2': ([action, ...words], { tags }) => {
      assert.equal(action, 'create-tags');
      const [, key, value] = /^Key=(.*),Value=(.*)$/.exec(tags);
      for (const id of words.filter((word) => word.startsWith('i-'))) this.aws().resources.get(id).tags[key] = value;
    },
    'karpenter-reaper resume': () => this.cluster.saveSuspension(undefined),
    'karpenter-reaper disown': ([infraID]) => this.disown([infraID]),
    'karpenter-reaper adopt': async ([infraID], { override }) =>
      assert.deepEqual((await this.adopt([infraID], { override })).refused, []),
    'karpenter-reaper reap': async (_, options) => {
      assert.ok(options.wait, 'The sandbox runs only `reap --wait`');
      const run = new Invocation('reap', { ...options, output: 'json' }, new AbortController().signal, {});
      run.addFallback(this.installed);
      const note = (_, message) => this.said.push(message);
      Object.assign(run, { show: () => {}, log: { debug: note, info: note, warn: note, error: note } });
      assert.equal(await waitUntilFinished(run, this.ports(), options.only, false), 0, this.said.at(-1));
    },
  };
}
