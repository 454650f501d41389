/** Who is in a fleet. The API server and the fake AWS are both filled from this one list. */
import { createHash } from 'node:crypto';

export const HOME_ACCOUNT = '100000000000';
export const REGIONS = ['us-east-1', 'eu-west-1'];

const HOUR = 3_600_000;
/** Clean records are spread evenly over the default retention of 30 days. */
const OLDEST_CLEAN = 29 * 24 * HOUR;

export const hashOf = (text) => createHash('sha1').update(text).digest('hex');

/**
 * `live` clusters run, `dead` ones are gone and left instances, `clean` ones are gone and left only a record.
 * `strangers` left instances, and were never seen here.
 * `only` narrows the fleet to some infraIDs, and `dying` names live ones that are about to leave their instances.
 */
export function clustersOf({ live, dead, clean, strangers = 0, accounts, regions, only, dying = [] }) {
  let number = 0;
  const some = (state, count) =>
    Array.from({ length: count }, (_, n) => {
      const name = `${state === 'stranger' ? 'stray' : 'tenant'}${String(number).padStart(5, '0')}`;
      const infraID = `${name}-${hashOf(name).slice(0, 5)}`;
      const place = number++ % (accounts * regions);
      return {
        state: dying.includes(infraID) ? 'dying' : state,
        name,
        infraID,
        account: String(Number(HOME_ACCOUNT) + (place % accounts)),
        region: REGIONS[Math.floor(place / accounts)],
        cleanFor: state === 'clean' ? Math.round((n / count) * OLDEST_CLEAN) : undefined,
      };
    });
  const all = [...some('live', live), ...some('dead', dead), ...some('clean', clean), ...some('stranger', strangers)];
  return all.filter(({ infraID }) => only?.includes(infraID) ?? true);
}

/** Clusters of which only an archived record is left, 31 to 399 days old. Their names fall among the others'. */
export function archivedOf(fleet) {
  const others = clustersOf(fleet);
  return Array.from({ length: fleet.archived }, (_, n) => {
    const neighbour = others[n % others.length];
    const name = `${neighbour.name}old${n}`;
    const age = (31 + (368 * n) / fleet.archived) * 24 * HOUR;
    return { ...neighbour, name, infraID: `${name}-${hashOf(name).slice(0, 5)}`, age: Math.round(age) };
  });
}
