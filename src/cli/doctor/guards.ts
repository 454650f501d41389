/** Which of the guards of chart/values-production.yaml are off. Each makes a wrong verdict rarer or cheaper. */
import type { Check } from '../../model/check.ts';
import { HOUR, formatDuration } from '../../model/values.ts';
import type { AllSettings } from '../settings/schema.ts';

const AREA = 'Production guards';

/** `isWatching` is for the passes, which may run elsewhere. */
export function checkGuards(settings: AllSettings, isWatching: boolean): Check[] {
  const { gracePeriod, finalizer, canary, leakLimit, cloudtrail, eksCheck } = settings;
  const shortGrace = finalizer
    ? 'with the gate on, it ends as soon as normal teardown does'
    : `it is ${formatDuration(gracePeriod)}, which leaves little time to notice a mistake`;
  const guards: [name: string, isOn: boolean, without: string][] = [
    ['a grace period of hours', gracePeriod >= HOUR && !finalizer, shortGrace],
    ['canary', Boolean(canary), 'a wrong verdict costs a cluster all its instances at once'],
    ['leakLimit', leakLimit !== 'off', 'nothing limits how many clusters a bad sync costs'],
    ['cloudtrail', cloudtrail, 'an idle cluster that runs elsewhere may show no sign of life'],
    ['the watch', isWatching, 'a pause or an opt-out is missed if the cluster goes before the next pass'],
    ['eksCheck', eksCheck, "EKS's clusters are not recognised"],
  ];
  const checks = guards.map(([name, isOn, without]): Check =>
    isOn ? { area: AREA, name, status: 'ok' } : { area: AREA, name, status: 'warn', detail: `off: ${without}` },
  );
  const lastOff = checks.findLast(({ status }) => status === 'warn');
  if (lastOff) lastOff.cure = 'For production, start from chart/values-production.yaml. CI clusters can do without.';
  return checks;
}
