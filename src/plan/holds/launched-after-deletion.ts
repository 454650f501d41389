import { restartedAt } from '../../ledger/phase.ts';
import { toTheSecond } from '../../model/values.ts';
import { adoptOrDisown, type Hold } from './hold.ts';

export const launchedAfterDeletion: Hold = (record) => {
  const { relaunch } = record.spec;
  if (!relaunch) return undefined;
  const moment = restartedAt(record.spec) ? 'its adoption' : 'it had stopped running here';
  return {
    reason: 'launched-after-deletion',
    detail: `${relaunch.id} was launched at ${toTheSecond(relaunch.at)}, after ${moment}: something still runs it`,
    ...adoptOrDisown(record),
  };
};
