/** From an invocation to the management cluster, and to the settings that are installed there. */
import type { KubeApi } from '../kube/transport/api.ts';
import { KubeClient } from '../kube/client.ts';
import { podNamespace } from '../kube/auth/kubeconfig.ts';
import { Failure, attempt } from '../model/failure.ts';
import type { PassOptions } from '../pass/context.ts';
import { newPassID } from './clock.ts';
import { showProgress } from './console.ts';
import type { Invocation } from './invocation.ts';
import { differences, installedName, overridden, readInstalledSettings, type Installed } from './settings/installed.ts';
import type { Key } from './settings/schema.ts';
import { valueInWords } from './settings/shown.ts';
import { connectToCluster } from './wiring.ts';

export function connect(run: Invocation): KubeApi {
  const api = connectToCluster(run.settings);
  const namespace = podNamespace();
  if (namespace) run.addFallback({ values: { namespace }, sourceOf: () => "the pod's namespace" });
  return api;
}

/** A forgotten variable or file must not change what is deleted without a word. */
function warnOfOverrides(run: Invocation, installed: Installed): void {
  for (const [key, value] of overridden(run.settings, installed)) {
    const [ours, theirs] = [run.settings[key], value].map((one) => valueInWords(key, one));
    run.log.warn({}, `${run.sources[key]} is ${ours}, in place of the installed ${theirs}`);
  }
}

/**
 * Lays this run's settings over the installed ones. Whatever may lead to a deletion needs those, since they may say
 * `ignore`. A command that only reads goes on without, and says so.
 */
export async function inheritSettings(run: Invocation, api: KubeApi, need: 'required' | 'wanted'): Promise<KubeApi> {
  const { namespace } = run.settings;
  const own = `flags, variables${run.configFile === undefined ? '' : `, ${run.configFile}`}`;
  if (!run.inherits) {
    run.log.info({}, `settings come from ${own} and defaults alone (--no-inherit)`);
    await api.askTheTime(run.signal);
    return api;
  }
  const name = installedName(namespace);
  const inherit = async (): Promise<Installed | undefined> => {
    const found = await readInstalledSettings(new KubeClient(api, run.signal), namespace);
    if (found) run.addFallback(found);
    return found;
  };
  const layer = await attempt(inherit());
  run.installed = layer ?? 'none';
  if (layer instanceof Failure) {
    if (layer.kind === 'usage') throw layer;
    if (need === 'required') {
      const cure =
        layer.kind === 'denied'
          ? `Grant "get" on ${name}, or give all settings with --config and --no-inherit.`
          : layer.cure;
      throw new Failure(layer.kind, layer.message, { code: layer.code, cure });
    }
    run.log.warn(
      {},
      `going on without the installed settings, so the CronJob may see things differently: ${layer.message}`,
    );
    return api;
  }
  run.log.info(
    {},
    layer
      ? `settings come from ${own} and then ${name} (never its dryRun)`
      : `settings come from ${own} and defaults; there is no ${name}`,
  );
  if (layer && need === 'required') warnOfOverrides(run, layer);
  return api.withTimeout(run.settings.requestTimeout);
}

/** The installed settings, if they were asked for and could be read. */
export const installedOf = ({ installed }: Invocation): Installed | undefined =>
  installed === 'none' || installed instanceof Failure ? undefined : installed;

/** A dry run that inherits the installed settings and differs from them must write nothing. These are the differences. */
export function whatIf(run: Invocation): Key[] | undefined {
  const installed = installedOf(run);
  if (!run.settings.dryRun || !installed) return undefined;
  const keys = differences(run.settings, installed);
  return keys.length > 0 ? keys : undefined;
}

export const passOptions = (run: Invocation): PassOptions => ({
  passID: newPassID(),
  signal: run.signal,
  progress: showProgress,
  whatIf: whatIf(run),
  sources: run.sources,
  installation: installedOf(run) && {},
});

/** For the commands that are useful before there is a cluster to ask. Gives the cluster, if it was asked. */
export async function inheritIfConnected(run: Invocation): Promise<KubeApi | undefined> {
  if (!run.inherits) return undefined;
  let api: KubeApi;
  try {
    api = connect(run);
  } catch (error) {
    const wasAskedFor = run.settings.kubeconfig !== undefined || run.settings.context !== undefined;
    if (!(error instanceof Failure) || wasAskedFor) throw error;
    run.log.info({}, `no installed settings were read: ${error.message}`);
    return undefined;
  }
  return inheritSettings(run, api, 'wanted');
}
