import { stopWorkload, type Workload } from '../../kube/resources/workloads.ts';
import { Failure, attempt, usageError } from '../../model/failure.ts';
import { FINALIZER } from '../../model/names.ts';
import { plural } from '../../model/words.ts';
import { inPass } from '../../pass/context.ts';
import { releaseAll } from '../../pass/gate.ts';
import { Page } from '../../report/terminal.ts';
import type { Handler } from '../handler.ts';
import { connect, passOptions } from '../connect.ts';
import { statusOf } from '../outcome.ts';
import { clusterPorts } from '../wiring.ts';

function parseWorkload(text: string): Omit<Workload, 'namespace'> {
  const [, kind, name] = /^(cronjob|deployment)\/([a-z0-9][-a-z0-9.]*)$/.exec(text.toLowerCase()) ?? [];
  if (!name) throw usageError(`--stop cannot be "${text}"`, 'Write cronjob/NAME or deployment/NAME.');
  return { kind: kind as Workload['kind'], name };
}

/** It reads no installed settings and needs no AWS, so that it works when nothing else does. */
export const releaseCommand: Handler = (run, _, { stop = [] }) => {
  const workloads = stop.map(parseWorkload);
  const api = connect(run);
  const { settings } = run;
  return inPass(clusterPorts(settings, api, run.log), settings, passOptions(run), async (pass) => {
    // A pod that will not go is reported, but leaves time to take the finalizers off all the same.
    const waiting = pass.halfTimeout('waiting for the passes to stop');
    for (const workload of workloads) {
      pass.progress(`stopping ${workload.kind}/${workload.name}`);
      const failure = await attempt(stopWorkload(api, { ...workload, namespace: settings.namespace }, waiting));
      if (failure) pass.fail('kubernetes', failure);
    }

    const result = await attempt(releaseAll(pass));
    // Without HyperShift's CRD there is no HostedCluster to hold, and an uninstall must be able to finish.
    if (result instanceof Failure) pass[result.kind === 'not-found' ? 'warn' : 'fail']('kubernetes', result);
    const released = result instanceof Failure ? [] : result;
    const { errors, warnings } = pass;
    run.show(
      { schemaVersion: 1, command: 'release', complete: errors.length === 0, released, errors, warnings },
      () => {
        const page = new Page(run.colour).text(
          `Took ${FINALIZER.gate} off ${plural(released.length, 'HostedCluster')}.`,
        );
        if (released.length > 0) page.text(released.join(' '), { indent: 2 });
        return page.problems(errors, 'error').problems(warnings, 'warning').toString();
      },
    );
    return statusOf(errors);
  });
};
