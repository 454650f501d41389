/** Whatever keeps passes from starting must not leave a deletion waiting for our finalizer. */
import type { KubeApi } from '../kube/transport/api.ts';
import { KubeClient } from '../kube/client.ts';
import { Failure, attempt, isFailure, messageOf } from '../model/failure.ts';
import type { Ports } from '../model/ports.ts';
import { inPass } from '../pass/context.ts';
import { emitEvents } from '../pass/store/results.ts';
import { openOverdueGates } from '../pass/gate.ts';
import { connect, inheritSettings, passOptions, whatIf } from './connect.ts';
import { isInPod, type Invocation } from './invocation.ts';
import { readInstalledSettings } from './settings/installed.ts';
import { allPorts, clusterPorts } from './wiring.ts';
import { whyWrongNamespace } from './home.ts';

/** Whether the passes of this run would have opened the gate of every overdue cluster. */
function wouldOpenGates(run: Invocation): boolean {
  // Nobody can tell if it is a what-if, and on a laptop it usually is.
  if (run.installed instanceof Failure && run.settings.dryRun && !isInPod()) return false;
  return whatIf(run) === undefined;
}

/** Installed settings that were refused may still say when a gate is overdue. */
async function inheritTimeout(run: Invocation, api: KubeApi): Promise<void> {
  const layer = await readInstalledSettings(new KubeClient(api, run.signal), run.settings.namespace, [
    'finalizerTimeout',
  ]);
  if (layer) run.addFallback(layer);
}

/** Opens the gates that are past the timeout. It never throws: the error that brought us here is the one to show. */
export async function rescueGates(run: Invocation): Promise<void> {
  if (run.options['only'] !== undefined || run.options['wait']) return;
  try {
    const api = connect(run);
    if (run.inherits && !run.installed) await attempt(inheritSettings(run, api, 'required'));
    if (!wouldOpenGates(run)) return;
    if (isFailure(run.installed, 'usage')) await attempt(inheritTimeout(run, api));
    await inPass(clusterPorts(run.settings, api, run.log), run.settings, passOptions(run), async (pass) => {
      await pass.step(() => openOverdueGates(pass));
      await emitEvents(pass);
    });
  } catch (error) {
    run.log.debug({}, `overdue gates could not be opened: ${messageOf(error)}`);
  }
}

/** Takes a step without which no pass can run. If it fails, overdue gates are opened first. */
export async function orOpenGates<T>(run: Invocation, step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    await rescueGates(run);
    throw error;
  }
}

/** The installed settings and every port, for a command that runs passes. */
export async function readyForPasses(run: Invocation): Promise<{ api: KubeApi; ports: Ports }> {
  const connection = connect(run);
  const api = await orOpenGates(run, () => inheritSettings(run, connection, 'required'));
  const refusal = whatIf(run) ? undefined : await whyWrongNamespace(run, api);
  if (!refusal) return { api, ports: await orOpenGates(run, () => allPorts(run.settings, api, run.log)) };
  // A pod may be the only reaper that still runs. A person has only mistyped, and has the wrong --finalizer-timeout too.
  if (isInPod()) await rescueGates(run);
  throw refusal;
}
