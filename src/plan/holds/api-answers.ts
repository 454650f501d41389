import { isOverridden } from '../../ledger/signs.ts';
import { unique } from '../../model/collections.ts';
import { toTheSecond } from '../../model/values.ts';
import { adoptOrDisown, type Hold } from './hold.ts';

/** Silence ends it only for an API that answered as it died. One that has run elsewhere may just be having an outage. */
export const apiAnswers: Hold = (record) => {
  const { api, answeredElsewhereAt, hostedCluster, reappeared } = record.spec;
  const answers = api !== undefined && !api.silentSince && !api.stopping;
  if (!(answers || answeredElsewhereAt) || isOverridden(record, 'api-answers')) return undefined;
  const address = unique([hostedCluster?.endpoint ?? [], reappeared?.endpoint ?? []].flat()).join(' or ');
  return {
    reason: 'api-answers',
    detail:
      answeredElsewhereAt && !answers
        ? `its API server is silent now, but still answered at ${toTheSecond(answeredElsewhereAt)}, long after it had stopped here, so it ran elsewhere`
        : `its API server still answers at ${address || 'its last endpoint'}, and did while no control plane here was serving it`,
    ...adoptOrDisown(record, '--override'),
  };
};
