import type { Mutant } from './list.ts';

const [LASTING, GO_AHEAD, PEERS] = ['unit/lasting', 'unit/go-ahead', 'unit/peer-ledger'];
const [SIGNS, TRANSITION, ADOPTABLE] = ['ledger/signs', 'ledger/transition', 'plan/ownership/adoptable'];

/** The rules by which evidence of life, or a person's word, ends only on stronger evidence. */
export const LASTING_SIGNS: Mutant[] = [
  ['a manifest has not come back', TRANSITION, 'reappeared && !fleet.cameBack.has(owner.uid)', 'false', LASTING],
  ['only a served API has', 'pass/read/reappeared', "api.state === 'available'", 'true', LASTING],
  ['the old address', 'plan/verdict', ', record?.spec.reappeared?.endpoint]', ']', LASTING],
  ['the old opt-out', 'model/intent', '  ...record?.spec.reappeared?.annotations,\n', '', LASTING],
  ['the old control plane', TRANSITION, '{ controlPlanes: last?.controlPlanes }', '{}', LASTING],
  ['another platform', TRANSITION, "signsAfter(spec, 'appeared'))", '{})', LASTING],
  ['a longer grace period', 'ledger/inheritance', '< Math.max(own, earlier)', '< Infinity', LASTING],
  ['no shorter grace period', 'ledger/advance', 'withoutShorterGrace(record, settings)', 'record', LASTING],
  ['a restored record', 'plan/ownership/proof', 'if (restoredBy) return', 'if (false) return', LASTING],
  ['an API that ran elsewhere', 'plan/holds/api-answers', '(answers || answeredElsewhereAt)', '(answers)', LASTING],
  ['stragglers have minutes', SIGNS, 'STRAGGLERS_FOR = 3 *', 'STRAGGLERS_FOR = 60 *', LASTING],
  ['our own Karpenter outlasts an adoption', SIGNS, 'if (servedHere) return NaN;', '', 'unit/adopted-while-served'],
  ['a kind that is turned off', SIGNS, '...karpenters, ', '', LASTING],
  ['our Karpenter, unread', 'pass/read/fleet', 'if (pass.settings.cloudtrail) fleet', 'if (false) fleet', LASTING],
  ['an unread peer', 'plan/ownership/proof', ' && !adoption?.peerUnread', '', PEERS],
  ['clocks start again', ADOPTABLE, 'wasSeenHere(plan) && needsOnlyGoAhead(plan)', 'wasSeenHere(plan)', GO_AHEAD],
  ['nothing expires uncounted', 'cost/counters', 'highestSerial([record]) <= upTo', 'true', GO_AHEAD],
].map(([name, file, find, put, test]) => ({ name: `lasting: ${name}`, file: `src/${file}.ts`, find, put, test }));
