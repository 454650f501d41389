/** Which guards a site has turned off. Each is on by default, and makes a wrong verdict rarer or cheaper. */
import type { Check } from '../../model/check.ts';
import { formatDuration } from '../../model/values.ts';
import { resolveSettings } from '../settings/resolve.ts';
import type { AllSettings } from '../settings/schema.ts';

const AREA = 'Production guards';

interface Guard {
  name: string;
  isOn: boolean;
  /** What may happen while it is off. */
  risk: string;
  cure: string;
}

const backToDefault = (setting: string): string =>
  `Unless these clusters hold nothing of value, leave ${setting} at its default.`;

/** `isWatching` is for the installation, which may run elsewhere. */
export function checkGuards(settings: AllSettings, isWatching: boolean): Check[] {
  const { gracePeriod, finalizer, canary, leakLimit, cloudtrail, eksCheck } = settings;
  const setting = (name: string, isOn: boolean, risk: string): Guard => ({
    name,
    isOn,
    risk,
    cure: backToDefault(name),
  });
  const guards: Guard[] = [
    {
      name: 'time to notice a mistake',
      isOn: !finalizer && gracePeriod >= resolveSettings([]).settings.gracePeriod,
      risk: finalizer
        ? 'with the gate on, the grace period ends as soon as normal teardown does'
        : `the grace period is only ${formatDuration(gracePeriod)}`,
      cure: backToDefault(finalizer ? 'finalizer' : 'gracePeriod'),
    },
    setting('canary', Boolean(canary), 'a wrong verdict costs a cluster all its instances at once'),
    setting('leakLimit', leakLimit !== 'off', 'nothing limits how many clusters a bad sync costs'),
    setting('cloudtrail', cloudtrail, 'an idle cluster that runs elsewhere may show no sign of life'),
    setting('eksCheck', eksCheck, "EKS's clusters are not recognised"),
    {
      name: 'the watch',
      isOn: isWatching,
      risk: 'a pause or an opt-out is missed if the cluster goes before the next pass',
      cure: 'Install the chart, and leave exporter.enabled on or use mode: deployment.',
    },
  ];
  return guards.map(({ name, isOn, risk, cure }) =>
    isOn ? { area: AREA, name, status: 'ok' } : { area: AREA, name, status: 'warn', detail: `off: ${risk}`, cure },
  );
}
