import { namespaceExists, startsPasses } from '../../kube/resources/workloads.ts';
import type { KubeApi } from '../../kube/transport/api.ts';
import { usageError } from '../../model/failure.ts';
import { EXIT, PROGRAM } from '../../model/names.ts';
import { plural } from '../../model/words.ts';
import { inPass } from '../../pass/context.ts';
import { moveLedger } from '../../pass/move.ts';
import { Page } from '../../report/terminal.ts';
import { connect, passOptions } from '../connect.ts';
import type { Handler } from '../handler.ts';
import { operator } from '../operator.ts';
import { SETTINGS } from '../settings/schema.ts';
import { terminalWidth } from '../width.ts';
import { clusterPorts } from '../wiring.ts';

async function chartWorkloadIn(api: KubeApi, namespace: string, signal: AbortSignal): Promise<string | undefined> {
  for (const kind of ['cronjob', 'deployment'] as const) {
    if (await startsPasses(api, { kind, namespace, name: PROGRAM }, signal)) return `${kind}/${PROGRAM}`;
  }
  return undefined;
}

export const moveCommand: Handler = (run, [given]) => {
  const { data: home, error } = SETTINGS.namespace.schema.safeParse(given);
  if (error)
    throw usageError(`${JSON.stringify(given?.slice(0, 80))} is not a namespace`, error.issues[0]?.message ?? '');
  const api = connect(run);
  return inPass(clusterPorts(run.settings, api, run.log), run.settings, passOptions(run), async (pass) => {
    const by = await operator(api, run);
    if (!(await namespaceExists(api, home, pass.stop))) {
      throw usageError(
        `the namespace ${home} does not exist, or is being deleted`,
        `Check its spelling, or run \`kubectl create namespace ${home}\` first.`,
      );
    }
    const moved = await moveLedger(pass, home, (old) => chartWorkloadIn(api, old, pass.stop));
    run.log.audit({ by, home, records: moved }, 'moved');
    const sentence = `Changed ${plural(moved, 'record')}. Passes and \`adopt\` now need --namespace ${home}, and use the settings that are installed there.`;
    run.show({ schemaVersion: 1, command: 'move', home, moved, errors: [] }, () =>
      new Page(run.colour, terminalWidth()).text(sentence).toString(),
    );
    return EXIT.done;
  });
};
