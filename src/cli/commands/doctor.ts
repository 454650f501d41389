import { EXIT } from '../../model/names.ts';
import { inPass } from '../../pass/context.ts';
import { renderChecks } from '../../report/checks.ts';
import type { Handler } from '../handler.ts';
import { connect, inheritSettings, installedOf, passOptions } from '../connect.ts';
import { checkAws } from '../doctor/aws.ts';
import { checkCluster } from '../doctor/cluster.ts';
import { checkGracePeriod } from '../doctor/grace.ts';
import { checkGuards } from '../doctor/guards.ts';
import { checkGuests } from '../doctor/guests.ts';
import { checkResourceTags } from '../doctor/required-tag.ts';
import { terminalWidth } from '../width.ts';
import { allPorts } from '../wiring.ts';

export const doctorCommand: Handler = async (run) => {
  const api = await inheritSettings(run, connect(run), 'wanted');
  const { settings } = run;
  return inPass(await allPorts(settings, api, run.log), settings, passOptions(run), async (pass) => {
    pass.progress('checking the management cluster');
    const cluster = await checkCluster(pass, api, settings);
    pass.progress("checking AWS and the hosted clusters' APIs");
    const others = await Promise.all([checkGuests(pass, cluster.fleet.all), checkAws(pass, cluster)]);
    const checks = [
      ...cluster.checks,
      ...checkGracePeriod(settings.gracePeriod, cluster.records),
      ...checkResourceTags(settings.requireTag, cluster.fleet.all),
      ...others.flat(),
      ...checkGuards(
        settings,
        settings.watch || settings.schedule !== undefined || installedOf(run)?.isWatching === true,
      ),
    ];
    const ok = checks.every(({ status }) => status !== 'fail');
    run.show({ schemaVersion: 1, command: 'doctor', ok, checks }, () =>
      renderChecks(checks, run.colour, terminalWidth()),
    );
    return ok ? EXIT.done : EXIT.failed;
  });
};
