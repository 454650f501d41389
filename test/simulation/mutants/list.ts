import { ADAPTERS } from './adapters.ts';
import { BOUNDS } from './bounds.ts';
import { CONDITIONS } from './conditions.ts';
import { SETTINGS } from './settings.ts';
import { LASTING_SIGNS } from './lasting.ts';
import { LEFTOVERS } from './leftovers.ts';
import { STILL_RUNNING } from './still-running.ts';
import { STORED } from './stored.ts';
import { WATCHING } from './watcher.ts';

/** Each entry takes one safety rule out of the product: in `file`, the one `find` becomes `put`. */
export interface Mutant extends Hunter {
  name: string;
  file: string;
  find: string;
  put: string;
}

/** With neither of these, the histories of `npm test` must kill the mutant. */
interface Hunter {
  /** The simulation must kill it, in histories of this theme. That only saves time. */
  theme?: string;
  /** The file under test/ that must fail, where the simulation cannot see the rule go or too seldom does. */
  test?: string;
}

const among = (theme: string): Hunter => ({ theme });
const unit = (name: string): Hunter => ({ test: `unit/${name}` });

const inFile = (file: string, entries: [name: string, find: string, put: string, by?: Hunter][]): Mutant[] =>
  entries.map(([name, find, put, by]) => ({ name, file: `src/${file}.ts`, find, put, ...by }));

/** What HyperShift's real teardown does to a reaper that lacks these. The simulation finds each with no hint. */
const TEARDOWN = [
  ...inFile('pass/read/observe', [
    [
      'teardown: only a served API explains an answer',
      "isServedHere(fleet, observation.infraID) ? 'served-here' : 'answers';",
      "fleet.apiDeployments.get(observation.infraID) === 'down' ? 'silent' : isServedHere(fleet, observation.infraID) ? 'served-here' : 'answers';",
    ],
  ]),
  ...inFile('ledger/signs', [
    [
      'teardown: a launch once the control plane is gone',
      'restartedAt(spec) ?? spec.hostedCluster?.stoppedAt',
      'restartedAt(spec) ?? spec.hostedCluster?.teardownOverAt ?? spec.hostedCluster?.goneAt',
    ],
  ]),
  ...inFile('plan/holds/index', [['teardown: a Karpenter is not fought twice', '  relaunching,', '']]),
];

const HOLDS = [
  ...inFile('plan/holds/index', [
    ['hold: opted-out', '  optedOut,', '', among('intent')],
    ['hold: paused', '  paused,', '', among('migration')],
    ['hold: control-plane-alive', '  controlPlaneAlive,', '', among('accident')],
    ['hold: api-answers', '  apiAnswers,', '', among('no grace')],
    ['hold: launched-after-deletion', '  launchedAfterDeletion,', '', among('silent migration')],
    ['hold: karpenter-active', '  karpenterActive,', '', among('trail')],
    ['require-tag: the hold', '  missingTag,', '', unit('required-tag')],
    ['hold: keep-tag', '  keepTag,', '', unit('holds')],
  ]),
  ...inFile('plan/holds/relaunching', [
    ['hold: relaunching lasts a grace period more', ' + periodOf(record, snapshot).period', '', unit('teardown')],
    ['hold: relaunching ends', 'snapshot.now >= end', 'false', unit('teardown')],
  ]),
  ...inFile('ledger/phase', [
    ['hold: the gate hides no hold', 'clusters.every(onlyGateLeft)', 'clusters.length === 0', unit('gate')],
    ['hold: a stopped control plane launches nothing', "api === 'available'", 'hasPlane', among('silent migration')],
    ['hold: a crash forgets no termination', ', terminating ?? []]', ']', unit('teardown')],
  ]),
  ...inFile('ledger/signs', [
    ['hold: a launch is remembered', 'return spec.relaunch ?? ', 'return ', unit('holds')],
    ['hold: a short-lived launch counts', '  ...(observation.terminated?.value ?? []),', '', among('silent migration')],
    [
      'hold: a replaced machine counts',
      '(one) => madeAt(one) > after',
      "(one) => one.kind === 'instances' && madeAt(one) > after",
      unit('dead-ends'),
    ],
    [
      'hold: an adoption does not skip the silence',
      "silence.\n    clearedBy: ['came-back'],",
      "silence.\n    clearedBy: ['came-back', 'adoption'],",
      unit('dead-ends'),
    ],
    ['hold: a poll is remembered', 'spec.karpenterActiveAt ?? observation', 'observation', unit('aftermath')],
  ]),
  ...inFile('pass/read/observe', [
    ['hold: a served API holds nothing', "? 'served-here' : 'answers'", "? 'answers' : 'answers'", among('stuck')],
  ]),
  ...inFile('pass/delete/journal', [
    ['hold: a termination dates from its sending', '          at,\n', '', unit('cut-off')],
  ]),
  ...inFile('ledger/sighting', [
    ['a vanished cluster was last seen by the last pass', 'hasVanished ? ', 'false ? ', unit('aftermath')],
    ['hold: an opt-out on the control plane', '...onPlane, ', '', unit('teardown')],
  ]),
  ...inFile('model/intent', [
    ['hold: an unreadable annotation', ' || intent.unreadable.length > 0', '', among('intent')],
    ['intent: the record wins', '...onCluster, ...onRecord', '...onRecord, ...onCluster', among('intent')],
  ]),
];

const OWNERSHIP = [
  ...inFile('plan/ownership/foreign', [
    ['foreign: EKS', 'eksCluster(...facts) ?? ', '', among('neighbours')],
    ['foreign: a peer', 'peer(...facts) ?? ', '', among('neighbours')],
    ['foreign: --ignore', 'ignored(...facts) ?? ', '', among('burst')],
    ['foreign: disowned', ' ?? disowned(...facts)', '', unit('adopt')],
  ]),
  ...inFile('plan/ownership/proof', [
    ['proof: one account and region', 'record && sameScope(record.spec, scope)', 'record', among('neighbours')],
    [
      'proof: this management cluster',
      'record?.spec.managementCluster !== fleet.identity',
      '!record',
      among('neighbours'),
    ],
    ['proof: a claim ends it', ' && !foreign', '', among('neighbours')],
    ['proof: an archived record is none', ' && !archivedAt', '', unit('aftermath')],
    ['proof: --auto-adopt needs its tag', 'if (!allTagged)', 'if (false)', among('neighbours')],
  ]),
  ...inFile('plan/ownership/adoptable', [
    ['adopt: a sign of life needs --override', 'override || preview', 'true || preview', unit('adopt')],
    ['adopt: not with CloudTrail unread', 'if (unread)', 'if (false)', unit('teardown')],
  ]),
  ...inFile('ledger/transition', [
    ['afresh: the clock', 'isSameLife ? last :', 'last ??', among('reuse')],
    ['afresh: the marks', 'lasting(record.annotations, own)', 'record.annotations', among('reuse')],
    ['watch: a replay clears no sign', '...signsAfter(record.spec), ', '', unit('last-moment')],
  ]),
  ...inFile('ledger/sighting', [
    ['afresh: an older twin brings no clock back', '!isOutlived(cluster)', 'true', among('reuse')],
  ]),
  ...inFile('plan/keep', [
    ['require-tag: what lacks it is kept', 'lacksTag(resource.tags, requireTag)', 'false', unit('required-tag')],
    ['keep: our tag', 'entries.some(asksToKeep)', 'false', among('teardown')],
    ['keep: enabled as a tag', 'return parseBoolean(value) !== true', 'return false', unit('holds')],
    ['keep: do-not-delete', 'key.toLowerCase() === TAG.doNotDelete', 'false', among('teardown')],
    ['keep: two clusters', '.size > 1', '.size > 9', among('teardown')],
  ]),
  ...inFile('model/resource', [
    ['tags: owned', "lifecycle === 'owned'", 'true'],
    ["tags: Karpenter's", 'TAG.nodePool in resource.tags', 'true'],
    ["tags: a Service's", 'TAG.serviceName in resource.tags', 'true'],
    ["tags: Cluster API's", 'isWorkerMachine(machine, infraID) && ', ''],
    ['tags: a managed instance', ' && !instance.managed', ''],
    ['tags: an attached interface', ' && !eni.attached', ''],
    ["tags: HyperShift's security group", "name.startsWith('k8s-') && !name.startsWith(`${infraID}-`)", 'true'],
    ['clean: shutting down is not gone', "instance.state !== 'terminated'", "instance.state === 'running'"],
  ]),
  ...inFile('ledger/expiry', [
    ['expiry: only after the retention', ' + settings.retention', '', unit('grace')],
    ['expiry: not while a namesake runs', '!unsettled.has(infraID) && ', '', unit('adopt')],
    ['expiry: not while a former place is unread', 'unread.has(scopeKey(scope))', 'false', unit('adopt')],
    ['expiry: not with --auto-adopt and a place unread', 'unread.size > 0', 'false', unit('adopt')],
    ['expiry: not while machines are left', 'kinds.machines && ', 'false && ', unit('finishing')],
  ]),
];

const DECIDING = [
  ...inFile('plan/verdict', [
    [
      'proof: none, no deletion',
      'whyUnproven(observation, snapshot) },',
      "whyUnproven(observation, snapshot) }, 'all'",
    ],
    ['live', 'if (isLiveIn(fleet, observation))', 'if (false)'],
    ['grace', '    now >= grace.end\n', '    true\n'],
    ['failed read: a peer', ' ?? fleet.peerUnreadable', ''],
    ['failed read: a leftover kind', ' && unreadable.length === 0', '', unit('deleting')],
    ['failed read: the Deployment', 'if (!problem) return', 'return', unit('aftermath')],
    ['failed read: CloudTrail', 'return trail.failure ?', 'return false ?', unit('teardown')],
    ['unstick: no hold', ' && holds.length === 0', '', among('unstick')],
    ['unstick: grace is over', 'isFreeToReap = isPastGrace && ', 'isFreeToReap = ', among('unstick')],
  ]),
  ...inFile('model/observation', [['failed read: EKS', '(eks?.failure && ', '(undefined && ']]),
  ...inFile('plan/grace', [
    ["grace: the cluster's own", 'if (gracePeriod !== undefined)', 'if (false)', among('intent')],
    ["grace: the gate does not cut the cluster's own", 'intent.gracePeriod === undefined;', 'true;', among('intent')],
    ['grace: longer for --auto-adopt', ": 'autoAdoptGrace'", ": 'gracePeriod'", among('neighbours')],
    ['grace: silence lasts 30 minutes', 'SHORTEST_SILENCE = ', 'SHORTEST_SILENCE = 0 * ', unit('teardown')],
    ['grace: again after the API stops', 'Math.max(start, silentSince ?? 0)', 'start', unit('teardown')],
    ['grace: long enough for CloudTrail', 'listening && silenceCountsFrom(listening)', 'false', among('trail')],
  ]),
  ...inFile('ledger/phase', [['grace: from the adoption', 'restartedAt(spec) ?? ', '']]),
  ...inFile('plan/cloudtrail', [
    ["CloudTrail: our own Karpenter's polls", 'stopped + OWN_KARPENTER_LINGERS', '1', among('trail')],
  ]),
  ...inFile('plan/actions', [
    ['kinds: only those enabled', '!settings.resources.includes(kind) || ', ''],
    [
      'kinds: the annotation narrows them',
      'intentOf(record).resources?.includes(kind) ?? true',
      'true',
      among('intent'),
    ],
    [
      'kinds: no adoption alone covers machines',
      "kind === 'machines' && restsOnAdoption(record)",
      'false',
      unit('aftermath'),
    ],
    ['kinds: cleanup-cloud-resources', 'record?.spec.hostedCluster?.keepsBalancers', 'false'],
    ['marks: reap-now lifts no hold', "reach === 'none' ||", "(reach === 'none' && !marked) ||", unit('holds')],
    ['force: not at the first attempt', 'force: forcedByMark || escalated', 'force: true'],
    ['force: escalates', 'force: forcedByMark || escalated', 'force: forcedByMark'],
    ['force: protection stays', 'escalated && settings.liftProtection', 'escalated'],
    ['CloudTrail: balancers too', 'OF_BALANCERS.includes(resource.kind);', 'false;', unit('aftermath')],
  ]),
  ...inFile('pass/delete/journal', [
    ['force: not from quick passes', ' && !isTooSoon(earlier, this.pass)', '', unit('deleting')],
  ]),
  ...inFile('plan/unstick', [
    ['unstick: only when asked', '!settings.unstick || ', '', among('stuck')],
    ['unstick: at all', 'finalizers.includes(FINALIZER.karpenter)', 'false', among('unstick')],
    ["unstick: not a namesake's control plane", 'namespace === (ownNamespace ?? namespace)', 'true', unit('aftermath')],
    ['unstick: two looks apart', ' + QUIET_FOR', '', among('unstick')],
  ]),
  ...inFile('ledger/signs', [
    ['unstick: no instance', ' || instances?.value?.length', '', among('unstick')],
    ['unstick: no launch in between', 'madeAt(one) >= Date.parse(since)', 'false', unit('finishing')],
  ]),
  ...inFile('plan/enforce', [['--enforce', 'enforce.length === 0 ||', 'true ||']]),
  ...inFile('plan/bounds', [
    ['the cap', 'ready.slice(0, room)', 'ready'],
    ['the cap: a call in doubt counts', 'inFlight.has(resource.id) || ', '', unit('deleting')],
  ]),
];

const ACTING = [
  ...inFile('pass/reap', [
    ['dry run', '  const isActedOn = ', '  pass.settings = { ...pass.settings, dryRun: false };\n  const isActedOn = '],
    ['a what-if writes nothing', 'if (whatIf) {', 'if (false) {'],
    ['--only', '{ names, whereKnown: names && true }', '{}'],
    ["--only opens no other's gate", "names?.includes(cluster.infraID ?? '') ?? true", 'true', among('burst')],
    ['the cap: reactions share it', 'reactTo && terminatedSinceLastPass(pass, ledger)', '0', among('react')],
    ['brake: no gate goes on', ' && !permit.mayBeSuspended', '', among('controls')],
    [
      'gate: opens before the ledger is read',
      '{ selection, holdsLease }',
      "{ selection: { only: '' } }",
      among('gate'),
    ],
    [
      'gate: without the Lease, only when overdue',
      'if (holder instanceof Failure) return',
      'if (false) return',
      unit('gate'),
    ],
    ['counters: a cut-off batch is settled', 'await resolveInFlight(', 'void (', unit('cut-off')],
  ]),
  ...inFile('pass/store/update', [
    ['--only writes no other record', 'ledger.store(names)', 'ledger.store()'],
    [
      'a pass that could not write saw nothing',
      'recorded = !failures.some(',
      'recorded = ![].some(',
      unit('aftermath'),
    ],
    ['gate: its last state reaches the ledger', '      lastSeen,\n', '', unit('gate')],
  ]),
  ...inFile('pass/scan', [
    ['scan writes nothing', '      const survey = ', '      await ledger.store();\n      const survey = '],
  ]),
  ...inFile('pass/delete/execute', [
    ['recheck', 'await this.clearToSend(scope, kind, batch.tasks)', 'batch.tasks'],
    [
      'recheck: before unsticking',
      "await recheck.examine([progress], 'instances', { needsNewLook: true })",
      '{ revisions: [], clusters: [progress], expiresAt: Infinity }',
      among('unstick'),
    ],
    ['recheck: decides again', 'task.result ?? (', '('],
    ['unstick: no other finalizer', 'plane.finalizers.filter(', '[].filter(', among('unstick')],
  ]),
  ...inFile('pass/delete/recheck', [
    ['recheck: old evidence', 'const OBSERVATION_KEEPS = ', 'const OBSERVATION_KEEPS = 1e6 * '],
    ['recheck: a slow answer', 'const APPROVAL_KEEPS = ', 'const APPROVAL_KEEPS = 1e6 * '],
    [
      'recheck: news from the watch',
      '[] : clusters.filter((of) => this.isCurrent(of))',
      '[] : clusters',
      unit('last-moment'),
    ],
    [
      'failed read: the recheck',
      'failure);\n    return refused(revisions);',
      'failure);\n    return { revisions, clusters: revisions.map(({ of }) => of), expiresAt: Infinity };',
      unit('last-moment'),
    ],
    ['brake: before every batch', '        this.permit.checkAgain(),\n', ''],
  ]),
  ...inFile('pass/delete/permit', [
    ['brake', 'if (brake) this.', 'if (brake instanceof Failure) this.', among('controls')],
    ['failed read: the brake', 'if (brake) this.', 'if (brake && !(brake instanceof Failure)) this.', unit('controls')],
    ['an outdated CRD stops deletion', 'this.withdrawnFor ??= ', '', unit('isolation')],
  ]),
  ...inFile('pass/watch/recorder', [['watch: broken', 'this.watchFailure !== undefined || ', '', unit('last-moment')]]),
  ...inFile('pass/read/observe', [
    ['failed read: instances', 'value: found.value && []', 'value: [], failure: undefined'],
    [
      'machines: only of a cluster seen here',
      "kind !== 'machines' || this.mayHaveMachines(one)",
      'true',
      unit('aftermath'),
    ],
  ]),
  ...inFile('pass/read/fleet', [
    ['failed read: HostedClusters', 'pass.kube.hostedClusters()', 'pass.kube.hostedClusters().catch(() => [])'],
    ['failed read: control planes', 'pass.kube.controlPlanes()', 'pass.kube.controlPlanes().catch(() => [])'],
  ]),
  ...inFile('cost/counters', [
    ['counters: each deletion once', 'serial > after', 'true'],
    ['counters: sent by two passes', '!listed.has(id)', 'true', unit('cut-off')],
  ]),
  ...inFile('ledger/deletions', [
    ['counters: more than a record lists', 'deletion.serial === serial', 'false', unit('dead-ends')],
  ]),
  ...inFile('outcome/deletions', [
    ['counters: what a killed pass sent', '...earlier.flatMap(({ gone }) => gone ?? []),', '', unit('controls')],
  ]),
  ...inFile('pass/lease', [
    ['Lease: one pass at a time', 'clock.now() < expiry', 'false', unit('last-moment')],
    ['Lease: taken over after a crash', 'clock.now() < expiry', 'true'],
  ]),
  ...inFile('pass/context', [['SIGTERM', "signal?.addEventListener('abort', onSignal);", '']]),
  ...inFile('plan/gate', [
    ['gate: the timeout', "? 'timeout' :", '? undefined :'],
    ['gate: the destroy command', "return 'destroy-command'", '{}'],
    ['gate: turned off', "return 'gate-off'", '{}'],
    ['gate: not in a dry run', 'if (settings.dryRun)', 'if (false)'],
    ['gate: a keep tag does not open it early', "plan.reason !== 'keep-tag' &&", '', unit('dead-ends')],
    [
      'require-tag: a missing tag does not open the gate early',
      "&& plan.reason !== 'missing-tag'",
      '',
      unit('required-tag'),
    ],
    ['gate: waits for the instances', 'waitingFor.length === 0', 'true'],
    [
      'gate: waits for machines',
      'isInstanceKind(resource.kind) && type',
      "resource.kind === 'instances' && type",
      unit('finishing'),
    ],
    ['gate: waits while the control plane can launch', ' && !here.controlPlane', '', unit('finishing')],
  ]),
  ...inFile('pass/gate', [
    ['gate: a pause outlasts a crash', 'holdsLease && cluster.infraID', 'false', unit('gate')],
    ['gate: other finalizers stay', 'current.finalizers.filter(', '[].filter('],
    ['gate: none is brought back in a race', 'current.finalizers.filter(', 'cluster.finalizers.filter(', unit('gate')],
  ]),
];

export const MUTANTS: Mutant[] = [
  ...TEARDOWN,
  ...HOLDS,
  ...OWNERSHIP,
  ...DECIDING,
  ...ACTING,
  ...STORED,
  ...WATCHING,
  ...BOUNDS,
  ...STILL_RUNNING,
  ...LASTING_SIGNS,
  ...LEFTOVERS,
  ...ADAPTERS,
  ...CONDITIONS,
  ...SETTINGS,
];
