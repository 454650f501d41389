# There is no status subresource: spec and status are written together, against one resourceVersion.

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterrecords.karpenter-reaper.io
  annotations:
    # Deleting the CRD deletes the ledger, and with it every proof.
    # Validation is off because Kubernetes before 1.30 does not know selectableFields.
    argocd.argoproj.io/sync-options: Delete=false,Prune=false,Validate=false
spec:
  group: karpenter-reaper.io
  scope: Cluster
  names:
    kind: ClusterRecord
    listKind: ClusterRecordList
    plural: clusterrecords
    singular: clusterrecord
  versions:
    - name: v1alpha1
      served: true
      storage: true
      selectableFields:
        - jsonPath: .status.verdict
        - jsonPath: .status.reason
        - jsonPath: .status.cause
        - jsonPath: .spec.account
        - jsonPath: .spec.region
        - jsonPath: .spec.hostedCluster.namespace
        - jsonPath: .spec.hostedCluster.name
      additionalPrinterColumns:
        - { name: Cluster, type: string, jsonPath: .spec.hostedCluster.name }
        - { name: Verdict, type: string, jsonPath: .status.verdict }
        - { name: Reason, type: string, jsonPath: .status.reason }
        - { name: Instances, type: integer, jsonPath: .status.leaked.instances }
        - { name: vCPUs, type: integer, jsonPath: .status.vcpus }
        - { name: Reap-After, type: string, jsonPath: .status.reapAfter }
        - { name: Region, type: string, jsonPath: .spec.region }
        # A column shows only the first match, which is the first kind in the order of deletion.
        - { name: Kept, type: string, jsonPath: '.status.steps[?(@.state=="kept")].kind' }
        - { name: Cause, type: string, jsonPath: .status.cause, priority: 1 }
        - { name: Version, type: string, jsonPath: .spec.hostedCluster.version, priority: 1 }
        - { name: Account, type: string, jsonPath: .spec.account, priority: 1 }
        - { name: Namespace, type: string, jsonPath: .spec.hostedCluster.namespace, priority: 1 }
        - { name: Adopted-By, type: string, jsonPath: .spec.adoption.by, priority: 1 }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          type: object
          description:
            What karpenter-reaper knows of one cluster. It outlives the HostedCluster. Annotate it; leave spec and
            status to the reaper.
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              type: object
              description: Whose the cluster is, and what has been seen of it.
              required: [infraID, account, region, managementCluster]
              properties:
                infraID:
                  type: string
                  description: The cluster's name in AWS tags.
                  minLength: 1
                account:
                  type: string
                  description: The AWS account that proof holds for; empty if the HostedCluster named none.
                region:
                  type: string
                  description: The AWS region that proof holds for.
                managementCluster:
                  type: string
                  description: The UID of kube-system where this was written. A record from elsewhere proves nothing.
                home:
                  type: string
                  description: The namespace of the installation that keeps the ledger.
                holds:
                  type: array
                  description: Every hold that applied when it was last judged. One that a release does not know holds it.
                  items: { type: string }
                hostedCluster:
                  type: object
                  description: The HostedCluster as it was last seen here.
                  required: [namespace, name, uid, annotations, firstSeenAt]
                  properties:
                    namespace: { type: string }
                    name: { type: string }
                    uid: { type: string }
                    twins:
                      type: array
                      description: The UIDs of other HostedClusters that had the same infraID at the time.
                      items: { type: string }
                    controlPlanes:
                      type: array
                      description: The UIDs of its HostedControlPlanes.
                      items: { type: string }
                    heir:
                      type: object
                      description: Its HostedCluster or control plane lived on under another infraID, until goneAt.
                      required: [name]
                      properties:
                        name: { type: string }
                        goneAt: { type: string, format: date-time }
                    annotations:
                      type: object
                      description: Its karpenter-reaper.io/ annotations. Those on this record's metadata win.
                      additionalProperties: { type: string }
                    endpoint:
                      type: string
                      description: host:port of its API server.
                    firstSeenAt: { type: string, format: date-time }
                    deletionTimestamp: { type: string, format: date-time }
                    teardownOverAt:
                      type: string
                      description: When the teardown gate was first seen as its only finalizer.
                      format: date-time
                    goneAt:
                      type: string
                      description: The pass that first found it gone.
                      format: date-time
                    lastSeenAt:
                      type: string
                      description: For one that was never seen deleting, the last pass before it was found gone.
                      format: date-time
                    servedHere:
                      type: boolean
                      description: Since its deletion, its control plane here was serving its API at the last pass.
                    stoppedAt:
                      type: string
                      description: The first pass after its deletion that found that nothing here runs it any more.
                      format: date-time
                    outage:
                      type: object
                      description: A time after its deletion in which its API may not have been served here.
                      required: [startedAt, endedAt]
                      properties:
                        startedAt: { type: string, format: date-time }
                        endedAt: { type: string, format: date-time }
                    ownKarpenter:
                      type: object
                      description: Its own Karpenter here outlasted its API, until stoppedAt.
                      properties:
                        stoppedAt: { type: string, format: date-time }
                    controlPlaneGoneAt:
                      type: string
                      description: The first pass after its deletion that found no control plane.
                      format: date-time
                    emptiedAt:
                      type: string
                      description: When every instance was found gone or shutting down, and the reaper had terminated none.
                      format: date-time
                    leftRunning:
                      type: boolean
                      description: The last pass found running instances, with its teardown over.
                    version: { type: string, description: Its OpenShift version. }
                    faults:
                      type: array
                      description: The causes of a leak that showed while it last had a control plane.
                      items: { type: string }
                    keepsBalancers:
                      type: boolean
                      description: Its hypershift.openshift.io/cleanup-cloud-resources was set, and not to true.
                adoption:
                  type: object
                  description: Someone vouched that the cluster is dead and theirs.
                  required: [by, at]
                  properties:
                    by: { type: string }
                    at: { type: string, format: date-time }
                    reason: { type: string }
                    rule:
                      type: string
                      description: The --auto-adopt rule, if no person adopted it.
                    overrides:
                      type: array
                      description: The signs of life that were overridden.
                      items: { type: string }
                    keepsProof:
                      type: boolean
                      description: The HostedCluster was seen here and that proof still stood, so its machines may be reaped.
                    keepsClocks:
                      type: boolean
                      description: The adoption lifted only too-many-leaks or unseen, so the grace period and the waves run on.
                    peerUnread:
                      type: boolean
                      description: A peer's records could not be read at the adoption. Every pass asks again until they are.
                disowned:
                  type: object
                  description: Someone said that the cluster has moved away.
                  required: [by, at]
                  properties:
                    by: { type: string }
                    at: { type: string, format: date-time }
                    reason: { type: string }
                foreign:
                  type: object
                  description: It was found to be someone else's, which ended its proof.
                  required: [at, reason]
                  properties:
                    at: { type: string, format: date-time }
                    reason: { type: string }
                restoredBy:
                  type: string
                  description: The Velero restore that put this record back. It is no proof until a pass sees the cluster live.
                reappeared:
                  type: object
                  description:
                    A new HostedCluster has taken the infraID, and no control plane has served it here yet. Until one has,
                    what was known of the earlier cluster still counts.
                  required: [at, annotations]
                  properties:
                    at: { type: string, format: date-time, description: When the new HostedCluster was first seen. }
                    endpoint: { type: string, description: "host:port of the earlier HostedCluster's API server." }
                    annotations:
                      type: object
                      description: The earlier HostedCluster's annotations that hasten no deletion.
                      additionalProperties: { type: string }
                inheritedGrace:
                  type: string
                  description:
                    The value of this record's annotation grace-period, if that was set for an earlier HostedCluster. The
                    annotation is removed if it would shorten the present one's grace period.
                answeredElsewhereAt:
                  type: string
                  description: When the cluster's API server answered so long after it had stopped here that it must have run elsewhere.
                  format: date-time
                pausedAt:
                  type: string
                  description: When it was first seen paused, since it was last seen live and not paused.
                  format: date-time
                relaunch:
                  type: object
                  description: A launch after nothing here could have made it, or after its adoption.
                  required: [id, at]
                  properties:
                    id: { type: string }
                    at: { type: string, format: date-time }
                relaunching:
                  type: object
                  description: The newest launch after the reaper's first termination, by a control plane here.
                  required: [id, at]
                  properties:
                    id: { type: string }
                    at: { type: string, format: date-time }
                karpenterActiveAt:
                  type: string
                  description: A Karpenter polled EC2 for it after nothing here could have.
                  format: date-time
                quietSince:
                  type: string
                  description: Since when no look has found a Karpenter instance, while its control plane is being deleted.
                  format: date-time
                api:
                  type: object
                  description: Its API server answered after its deletion.
                  required: [answeredAt]
                  properties:
                    answeredAt: { type: string, format: date-time }
                    silentSince: { type: string, format: date-time }
                    stopping:
                      type: boolean
                      description: It answered only in the minute after its control plane here stopped.
                massDisappearance:
                  type: object
                  description: Only in records of releases before 0.3.0. It was deleted within 15 minutes of most other clusters.
                  required: [at, vanished, of]
                  properties:
                    at: { type: string, format: date-time }
                    vanished: { type: integer, minimum: 0 }
                    of: { type: integer, minimum: 0 }
                    belowThreshold:
                      type: boolean
                      description: It was below the threshold of the pass that saw it, and holds only in passes whose own it reaches.
                    orderly:
                      type: boolean
                      description: Normal teardown left most of them with no instance, so it holds none.
                massDisappearanceOpen:
                  type: boolean
                  description: Not every record of that disappearance has been written yet.
                tooManyLeaks:
                  type: object
                  description: It is held, because more clusters than the leak limit had leaked that were deleted within the same 24 hours.
                  required: [at, clusters, limit]
                  properties:
                    at: { type: string, format: date-time }
                    clusters: { type: integer, minimum: 0 }
                    limit: { type: integer, minimum: 0 }
                    counted:
                      type: array
                      description: The infraIDs of the first 20 clusters that were counted.
                      items: { type: string }
                removalSeen:
                  type: boolean
                  description: The watcher saw the HostedCluster go, so this record has its last pause and annotations.
                unseenAt:
                  type: string
                  format: date-time
                  description: When a pass found the HostedCluster gone although the watcher had not seen it go. The cluster is then held as unseen.
                formerScopes:
                  type: array
                  description: Where this infraID lived before. Still searched, without proof.
                  items:
                    type: object
                    required: [account, region]
                    properties:
                      account: { type: string }
                      region: { type: string }
                archivedAt:
                  type: string
                  description: When its retention ended. It has been kept since for its deletions alone.
                  format: date-time
            status:
              type: object
              description: What the last pass concluded, and what has been deleted.
              properties:
                conditions:
                  type: array
                  description:
                    Clean is True once nothing is left to reap and nothing can launch more. Held is True while a hold keeps
                    the cluster from being reaped.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: { type: string, description: Which condition this is; Clean or Held. }
                      status:
                        type: string
                        description: Whether the condition applies. It is Unknown if no pass could check the cluster.
                        enum: ['True', 'False', Unknown]
                      reason:
                        { type: string, description: 'Why the condition has its status, as one word for programs.' }
                      message: { type: string, description: 'Why the condition has its status, in a sentence.' }
                      lastTransitionTime:
                        type: string
                        description: When the condition's status last changed.
                        format: date-time
                finished:
                  type: boolean
                  description: A pass found the cluster clean, and nothing here has been able to launch more since.
                verdict:
                  type: string
                  description: The verdict of the last pass, as decided before deleting.
                  enum: [live, unknown, foreign, unclaimed, clean, held, waiting, due]
                reason:
                  type: string
                  description: The hold, the claim or what could not be read.
                reapAfter:
                  type: string
                  description: The end of the grace period.
                  format: date-time
                leaked:
                  type: object
                  description: How many resources of each enabled kind the pass left.
                  additionalProperties: { type: integer, minimum: 0 }
                vcpus:
                  type: integer
                  description: The vCPUs of the instances that the pass left.
                  minimum: 0
                steps:
                  type: array
                  description: The cleanup plan, in order.
                  items:
                    type: object
                    required: [kind, state]
                    properties:
                      kind: { type: string }
                      state:
                        type: string
                        enum: [pending, deleting, deferred, failed, kept, unreadable, done]
                cleanSince:
                  type: string
                  description: Retention runs from here.
                  format: date-time
                billingSince:
                  type: string
                  description: Since when passes have found the cluster clean with something left that bills. The record stays while this is set.
                  format: date-time
                leftovers:
                  type: object
                  description: The last list of all that the clean cluster left in AWS.
                  properties:
                    listedAt:
                      { type: string, format: date-time, description: When a pass last listed what the cluster left. }
                    incomplete:
                      {
                        type: boolean,
                        description: 'A read failed during the last list, so more may be left than the record says.',
                      }
                    billing:
                      type: array
                      description: The things that bill and are of no kind that every pass searches for, such as NAT gateways.
                      items:
                        type: object
                        properties:
                          type: { type: string, description: 'The type of the thing, such as nat-gateway.' }
                          id: { type: string, description: The EC2 ID or the ARN of the thing. }
                          costPerHour:
                            {
                              type: number,
                              description: 'The list price of the thing in US dollars an hour, if that is known.',
                            }
                          partlyPriced:
                            { type: boolean, description: The thing also bills for something that has no known price. }
                stuck:
                  type: boolean
                  description: The HostedCluster is still being deleted after its grace period.
                leaking:
                  type: boolean
                  description: It has instances, and its control plane is gone or its grace period is over. The leak limit counts these.
                cause: { type: string, description: 'Why it leaks or sticks, or did.' }
                tearingDown:
                  type: boolean
                  description: What it has in AWS is still normal teardown's to delete, so LeakFound has not come.
                teardowns:
                  type: array
                  description: How each deletion of a HostedCluster with this infraID went.
                  items:
                    type: object
                    required: [at]
                    properties:
                      at: { type: string, format: date-time, description: 'When it was deleted, or else found gone.' }
                      version: { type: string }
                      outcome: { type: string, description: 'orderly, leaked or stuck.' }
                      cause: { type: string }
                      waitedForNodes:
                        { type: boolean, description: Its control plane was seen waiting for nodes that ran. }
                      serial: { type: integer, format: int64, description: Lets the counters include it exactly once. }
                      endSerial: { type: integer, format: int64, description: The same for its duration. }
                      seconds: { type: integer, description: Until a pass found the cluster and its instances gone. }
                      estimated: { type: boolean, description: The seconds run from the last pass that saw it live. }
                attempts:
                  type: array
                  description: Attempts to terminate instances that are still there.
                  items:
                    type: object
                    required: [id, count]
                    properties:
                      id: { type: string }
                      count:
                        type: integer
                        minimum: 0
                        description: Those that count toward force.
                      lastAt:
                        { type: string, format: date-time, description: The last attempt that counted toward force. }
                      firstAt: { type: string, format: date-time }
                      refusedAt: { type: string, format: date-time }
                      forced: { type: boolean }
                lastRefusal:
                  type: object
                  description: The last deletion that failed, in the words of AWS.
                  required: [at, kind, id, code, message]
                  properties:
                    at: { type: string, format: date-time }
                    kind: { type: string }
                    id: { type: string }
                    code: { type: string }
                    message: { type: string }
                refusals:
                  type: array
                  description: What AWS refuses to delete and is still there, up to 20 of each kind.
                  items:
                    type: object
                    required: [at, kind, id, code, message]
                    properties:
                      at: { type: string, format: date-time }
                      kind: { type: string }
                      id: { type: string }
                      code: { type: string }
                      message: { type: string }
                deletions:
                  type: array
                  description: The newest 200 terminations, of up to 2,000 instances, and as many deletions of leftovers.
                  items: &deletion
                    type: object
                    required: [at, passID, kind, ids, proof]
                    properties: &fields
                      at: { type: string, format: date-time }
                      passID: { type: string }
                      proof: { type: string }
                      actor: { type: string, description: The Kubernetes user. }
                      principal: { type: string, description: The AWS ARN. }
                      dueBy:
                        {
                          type: string,
                          description: 'The grace period and where it came from, or the mark that skipped it.',
                        }
                      serial: { type: integer, format: int64, description: Lets the counters include it exactly once. }
                      kind: { type: string }
                      ids:
                        type: array
                        items: { type: string }
                      requestID: { type: string }
                      forced: { type: boolean }
                      repeat: { type: boolean, description: They were already shutting down. }
                      unconfirmed:
                        type: boolean
                        description: The call failed or was cut off, and a later look found these gone.
                      bill:
                        type: object
                        description: For the history command. Sums are in US dollars at list prices, over the priced instances.
                        properties:
                          account: { type: string }
                          hostedCluster: { type: string }
                          vcpus: { type: integer }
                          tags:
                            type: object
                            additionalProperties: { type: string }
                          priced: { type: integer }
                          costPerHour: { type: number }
                          cost: { type: number }
                          costSinceLaunch: { type: number }
                terminating:
                  type: object
                  description: Instances that a pass was about to terminate, or sent without an answer.
                  required: [passID, at, proof, ids]
                  properties: *fields
                deleting:
                  type: array
                  description: The same for the other kinds.
                  items: *deletion
                unstuck:
                  type: object
                  description: Karpenter's finalizer was taken off its control plane.
                  required: [at, passID, proof, controlPlane]
                  properties:
                    at: { type: string, format: date-time }
                    passID: { type: string }
                    proof: { type: string }
                    actor: { type: string, description: The Kubernetes user. }
                    principal: { type: string, description: The AWS ARN. }
                    dueBy:
                      {
                        type: string,
                        description: 'The grace period and where it came from, or the mark that skipped it.',
                      }
                    serial: { type: integer, format: int64, description: Lets the counters include it exactly once. }
                    controlPlane: { type: string }
                    pending: { type: boolean, description: A pass was about to take it off. }
