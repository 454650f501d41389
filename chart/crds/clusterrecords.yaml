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
                  description:
                    The AWS account in which the cluster's resources may be reaped. It is empty if the HostedCluster named
                    none.
                region:
                  type: string
                  description: The AWS region in which the cluster's resources may be reaped.
                managementCluster:
                  type: string
                  description:
                    The UID of the namespace kube-system where this record was written. A record from another management
                    cluster is no proof.
                home:
                  type: string
                  description: The namespace of the reaper's installation. A pass from any other namespace is refused.
                holds:
                  type: array
                  description: Every hold that applied to the cluster at its last verdict. A release obeys a hold that it does not know.
                  items: { type: string }
                hostedCluster:
                  type: object
                  description: The HostedCluster as it was last seen on this management cluster.
                  required: [namespace, name, uid, annotations, firstSeenAt]
                  properties:
                    namespace:
                      type: string
                      description: The HostedCluster's namespace.
                    name:
                      type: string
                      description: The HostedCluster's name.
                    uid:
                      type: string
                      description: The HostedCluster's UID.
                    twins:
                      type: array
                      description: The UIDs of other HostedClusters that had the same infraID at the same time.
                      items: { type: string }
                    controlPlanes:
                      type: array
                      description: The UIDs of the cluster's HostedControlPlanes.
                      items: { type: string }
                    heir:
                      type: object
                      description: Set if the HostedCluster or its control plane lived on under another infraID. That holds the cluster.
                      required: [name]
                      properties:
                        name:
                          type: string
                          description: The name of what lived on under another infraID.
                        goneAt:
                          type: string
                          description: When a pass first found that nothing lived on under another infraID any more.
                          format: date-time
                    annotations:
                      type: object
                      description: The HostedCluster's karpenter-reaper.io/ annotations. Annotations on this record win over them.
                      additionalProperties: { type: string }
                    endpoint:
                      type: string
                      description: The host and port of the hosted cluster's API server.
                    firstSeenAt:
                      type: string
                      description: When the reaper first saw the HostedCluster.
                      format: date-time
                    deletionTimestamp:
                      type: string
                      description: When the HostedCluster was deleted, if the reaper saw it being deleted.
                      format: date-time
                    teardownOverAt:
                      type: string
                      description: When a pass first found that the reaper's teardown gate was the HostedCluster's only finalizer.
                      format: date-time
                    goneAt:
                      type: string
                      description: When a pass first found the HostedCluster gone.
                      format: date-time
                    lastSeenAt:
                      type: string
                      description: For a HostedCluster that was never seen being deleted, the time of the last pass before it was found gone.
                      format: date-time
                    servedHere:
                      type: boolean
                      description: The cluster is deleted, but at the last pass its control plane here still served its API.
                    stoppedAt:
                      type: string
                      description:
                        When a pass first found that nothing here ran the deleted cluster any more. Later activity is a sign that
                        it runs elsewhere.
                      format: date-time
                    outage:
                      type: object
                      description:
                        A period after the cluster's deletion in which its API may not have been served here, although it was
                        afterwards.
                      required: [startedAt, endedAt]
                      properties:
                        startedAt:
                          type: string
                          description: The earliest time at which the outage of the cluster's API may have begun.
                          format: date-time
                        endedAt:
                          type: string
                          description: When the cluster's API was served here again.
                          format: date-time
                    ownKarpenter:
                      type: object
                      description: Set if the cluster's Karpenter here ran on after its API had stopped.
                      properties:
                        stoppedAt:
                          type: string
                          description: When a pass first found that the cluster's Karpenter here had stopped.
                          format: date-time
                    controlPlaneGoneAt:
                      type: string
                      description: When a pass first found the deleted cluster's control plane gone.
                      format: date-time
                    emptiedAt:
                      type: string
                      description: When releases before 0.3.0 found that normal teardown had ended every instance. It decides nothing now.
                      format: date-time
                    leftRunning:
                      type: boolean
                      description: Releases before 0.3.0 set this when instances still ran after the teardown. It decides nothing now.
                    version:
                      type: string
                      description: The hosted cluster's OpenShift version.
                    faults:
                      type: array
                      description: The causes of a leak that showed while the cluster last had a control plane.
                      items: { type: string }
                    keepsBalancers:
                      type: boolean
                      description:
                        The HostedCluster's annotation hypershift.openshift.io/cleanup-cloud-resources was set, and not to true, so
                        its load balancers are kept.
                adoption:
                  type: object
                  description: Set once a person or --auto-adopt has said that the cluster is dead and may be reaped.
                  required: [by, at]
                  properties:
                    by:
                      type: string
                      description: Who adopted the cluster.
                    at:
                      type: string
                      description: When the cluster was adopted.
                      format: date-time
                    reason:
                      type: string
                      description: The reason that was given for the adoption.
                    rule:
                      type: string
                      description: The --auto-adopt rule that adopted the cluster, if no person did.
                    overrides:
                      type: array
                      description: The signs of life that the adopter saw and overrode.
                      items: { type: string }
                    keepsProof:
                      type: boolean
                      description:
                        When the cluster was adopted, its HostedCluster had been seen here and still counted as proof. Its machines
                        may then be reaped too.
                    keepsClocks:
                      type: boolean
                      description:
                        The adoption lifted only the hold too-many-leaks or unseen, so the grace period and the waves did not start
                        again.
                    peerUnread:
                      type: boolean
                      description:
                        A peer's records could not be read when the cluster was adopted. Every pass asks that peer again until they
                        are.
                disowned:
                  type: object
                  description: Set once a person has said that the cluster has moved away and is someone else's.
                  required: [by, at]
                  properties:
                    by:
                      type: string
                      description: Who disowned the cluster.
                    at:
                      type: string
                      description: When the cluster was disowned.
                      format: date-time
                    reason:
                      type: string
                      description: The reason that was given for disowning the cluster.
                foreign:
                  type: object
                  description: Set once the cluster was found to be someone else's. The record is then no proof that it may be reaped.
                  required: [at, reason]
                  properties:
                    at:
                      type: string
                      description: When the cluster was found to be someone else's.
                      format: date-time
                    reason:
                      type: string
                      description: Why the cluster is someone else's, such as eks-cluster, ignored or disowned.
                restoredBy:
                  type: string
                  description: The Velero restore that put this record back. The record is no proof until a pass sees the cluster live.
                reappeared:
                  type: object
                  description:
                    A new HostedCluster has taken the infraID, and no control plane has served it here yet. Until one has, what
                    was known of the earlier cluster still counts.
                  required: [at, annotations]
                  properties:
                    at:
                      type: string
                      description: When the reaper first saw the new HostedCluster with this infraID.
                      format: date-time
                    endpoint:
                      type: string
                      description: The host and port of the API server of the earlier HostedCluster with this infraID.
                    annotations:
                      type: object
                      description: Those annotations of the earlier HostedCluster with this infraID that make no deletion come sooner.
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
                  description: When the cluster was first seen paused. It is cleared when the cluster is seen live and not paused.
                  format: date-time
                relaunch:
                  type: object
                  description:
                    A launch that nothing here could have made, or one after the cluster's adoption. It holds the cluster as
                    launched-after-deletion.
                  required: [id, at]
                  properties:
                    id:
                      type: string
                      description: The ID of the resource whose launch shows that the cluster may run elsewhere.
                    at:
                      type: string
                      description: The time of the launch that shows that the cluster may run elsewhere.
                      format: date-time
                relaunching:
                  type: object
                  description:
                    The newest launch by the cluster's control plane here, after the reaper's first termination. It holds the
                    cluster as relaunching.
                  required: [id, at]
                  properties:
                    id:
                      type: string
                      description: The ID of the instance that the control plane here launched as a replacement.
                    at:
                      type: string
                      description: When the control plane here launched the replacement.
                      format: date-time
                karpenterActiveAt:
                  type: string
                  description:
                    When CloudTrail showed a call for the cluster's instances from a Karpenter that cannot have been the one
                    here.
                  format: date-time
                quietSince:
                  type: string
                  description:
                    Since when passes have found no Karpenter instance while the control plane is being deleted. --unstick
                    waits for this.
                  format: date-time
                api:
                  type: object
                  description: Set if the cluster's API server answered after the cluster had stopped here.
                  required: [answeredAt]
                  properties:
                    answeredAt:
                      type: string
                      description: When the deleted cluster's API server answered.
                      format: date-time
                    silentSince:
                      type: string
                      description: Since when the deleted cluster's API server has not answered.
                      format: date-time
                    stopping:
                      type: boolean
                      description: The API server answered only in the minute after its control plane here had stopped.
                massDisappearance:
                  type: object
                  description:
                    Releases before 0.3.0 set this if the cluster was deleted within 15 minutes of most others. Its hold goes
                    on as too-many-leaks.
                  required: [at, vanished, of]
                  properties:
                    at:
                      type: string
                      description: When a release before 0.3.0 found that most clusters had disappeared together.
                      format: date-time
                    vanished:
                      type: integer
                      description: How many clusters had disappeared together, as a release before 0.3.0 counted them.
                      minimum: 0
                    of:
                      type: integer
                      description: How many clusters there had been before the mass disappearance.
                      minimum: 0
                    belowThreshold:
                      type: boolean
                      description: The mass disappearance was smaller than the threshold of the pass that saw it.
                    orderly:
                      type: boolean
                      description: Normal teardown left most clusters of the mass disappearance with no instance, so none was held.
                massDisappearanceOpen:
                  type: boolean
                  description:
                    Releases before 0.3.0 set this until they had written every record of a mass disappearance. It decides
                    nothing now.
                tooManyLeaks:
                  type: object
                  description:
                    Set if more clusters than --leak-limit allows were deleted within 24 hours of each other and leaked. It
                    holds the cluster as too-many-leaks.
                  required: [at, clusters, limit]
                  properties:
                    at:
                      type: string
                      description: When the leak limit first held the cluster.
                      format: date-time
                    clusters:
                      type: integer
                      description: How many leaking clusters were counted against the leak limit.
                      minimum: 0
                    limit:
                      type: integer
                      description: The leak limit that applied when the cluster was held.
                      minimum: 0
                    counted:
                      type: array
                      description: The infraIDs of the first 20 clusters that were counted against the leak limit.
                      items: { type: string }
                removalSeen:
                  type: boolean
                  description: The watcher saw the HostedCluster go, so this record has its last pause and annotations.
                unseenAt:
                  type: string
                  format: date-time
                  description:
                    When a pass found the HostedCluster gone although the watcher had not seen it go. The cluster is then held
                    as unseen.
                formerScopes:
                  type: array
                  description:
                    The accounts and regions in which this infraID was used before. They are still searched, but this record is
                    no proof there.
                  items:
                    type: object
                    required: [account, region]
                    properties:
                      account:
                        type: string
                        description: An AWS account in which this infraID was used before.
                      region:
                        type: string
                        description: An AWS region in which this infraID was used before.
                archivedAt:
                  type: string
                  description: When the record's retention ended. It has since been kept only for the history command, and is no proof.
                  format: date-time
            status:
              type: object
              description: What the last pass concluded, and what has been deleted.
              properties:
                conditions:
                  type: array
                  description:
                    Clean is True once nothing is left to reap and nothing can launch more. Held is True while a hold keeps the
                    cluster from being reaped.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type:
                        type: string
                        description: Which condition this is, either Clean or Held.
                      status:
                        type: string
                        description: Whether the condition applies. It is Unknown if no pass could check the cluster.
                        enum: ['True', 'False', Unknown]
                      reason:
                        type: string
                        description: 'Why the condition has its status, as one word for programs.'
                      message:
                        type: string
                        description: 'Why the condition has its status, in a sentence.'
                      lastTransitionTime:
                        type: string
                        description: When the condition's status last changed.
                        format: date-time
                finished:
                  type: boolean
                  description: A pass found the cluster clean, and nothing here has been able to launch more since.
                verdict:
                  type: string
                  description: The cluster's verdict at the last pass, as it was decided before that pass deleted anything.
                  enum: [live, unknown, foreign, unclaimed, clean, held, waiting, due]
                reason:
                  type: string
                  description:
                    Why the cluster has its verdict. This is the hold if it is held, whose it is if it is foreign, and what
                    could not be read if it is unknown.
                reapAfter:
                  type: string
                  description: When the cluster's grace period ends.
                  format: date-time
                leaked:
                  type: object
                  description: How many resources the last pass left, for each kind that is turned on.
                  additionalProperties: { type: integer, minimum: 0 }
                vcpus:
                  type: integer
                  description: The vCPUs of the instances that the last pass left.
                  minimum: 0
                steps:
                  type: array
                  description: How far the deletion of each kind of resource has come, in the order of deletion.
                  items:
                    type: object
                    required: [kind, state]
                    properties:
                      kind:
                        type: string
                        description: The kind of resource that this step deletes, such as instances.
                      state:
                        type: string
                        description: How far the deletion of this kind of resource has come.
                        enum: [pending, deleting, deferred, failed, kept, unreadable, done]
                cleanSince:
                  type: string
                  description: Since when the cluster's verdict has been clean. The record's retention runs from this time.
                  format: date-time
                billingSince:
                  type: string
                  description:
                    Since when passes have found the cluster clean with something left that bills. The record stays while this
                    is set.
                  format: date-time
                leftovers:
                  type: object
                  description: The last list of all that the clean cluster left in AWS.
                  properties:
                    listedAt:
                      type: string
                      format: date-time
                      description: When a pass last listed what the cluster left.
                    incomplete:
                      type: boolean
                      description: 'A read failed during the last list, so more may be left than the record says.'
                    billing:
                      type: array
                      description: The leftovers that bill and are of no kind that every pass searches for, such as NAT gateways.
                      items:
                        type: object
                        properties:
                          type:
                            type: string
                            description: The type of the leftover, such as nat-gateway.
                          id:
                            type: string
                            description: The leftover's EC2 ID or ARN.
                          costPerHour:
                            type: number
                            description: The leftover's list price in US dollars an hour, if that is known.
                          partlyPriced:
                            type: boolean
                            description: The leftover also bills for something that has no known price.
                stuck:
                  type: boolean
                  description: The HostedCluster is still being deleted after its grace period.
                leaking:
                  type: boolean
                  description: Whether the cluster counts toward --leak-limit. It is absent while that is still open, or does not apply.
                cause:
                  type: string
                  description: Why the cluster's teardown leaked or stuck.
                tearingDown:
                  type: boolean
                  description:
                    Normal teardown is still expected to delete what the cluster has in AWS, so the event LeakFound has not
                    been sent.
                teardowns:
                  type: array
                  description: How each deletion of a HostedCluster with this infraID went.
                  items:
                    type: object
                    required: [at]
                    properties:
                      at:
                        type: string
                        description: When the HostedCluster was deleted, or else when it was found gone.
                        format: date-time
                      version:
                        type: string
                        description: The OpenShift version of the HostedCluster that was deleted.
                      outcome:
                        type: string
                        description: How the teardown went, which is orderly, leaked or stuck.
                      cause:
                        type: string
                        description: Why the teardown leaked or stuck.
                      waitedForNodes:
                        type: boolean
                        description: During the teardown, the control plane was seen waiting for nodes that still ran.
                      serial:
                        type: integer
                        description: A number by which the metrics count this teardown's outcome exactly once.
                        format: int64
                      endSerial:
                        type: integer
                        description: A number by which the metrics count this teardown's duration exactly once.
                        format: int64
                      seconds:
                        type: integer
                        description: The seconds from the deletion until a pass found the cluster and its instances gone.
                      estimated:
                        type: boolean
                        description: No pass saw the cluster being deleted, so the teardown's duration runs from the last pass that saw it live.
                attempts:
                  type: array
                  description: The attempts to terminate each instance that is still there.
                  items:
                    type: object
                    required: [id, count]
                    properties:
                      id:
                        type: string
                        description: The ID of the instance that the reaper has tried to terminate.
                      count:
                        type: integer
                        description: How many attempts on this instance count toward terminating it by force.
                        minimum: 0
                      lastAt:
                        type: string
                        description: When the last attempt on this instance was made that counts toward force.
                        format: date-time
                      firstAt:
                        type: string
                        description: When the first attempt on this instance was made that counts toward force.
                        format: date-time
                      refusedAt:
                        type: string
                        description: When AWS last refused to terminate this instance.
                        format: date-time
                      forced:
                        type: boolean
                        description: The reaper has tried to terminate this instance by force.
                lastRefusal:
                  type: object
                  description: The last deletion that AWS refused.
                  required: [at, kind, id, code, message]
                  properties:
                    at:
                      type: string
                      description: When AWS refused the deletion.
                      format: date-time
                    kind:
                      type: string
                      description: The kind of the resource that AWS refused to delete.
                    id:
                      type: string
                      description: The ID of the resource that AWS refused to delete.
                    code:
                      type: string
                      description: The error code of AWS's refusal.
                    message:
                      type: string
                      description: The error message of AWS's refusal.
                refusals:
                  type: array
                  description: The resources that AWS refuses to delete and that are still there, up to 20 of each kind.
                  items:
                    type: object
                    required: [at, kind, id, code, message]
                    properties:
                      at:
                        type: string
                        description: When AWS first gave this refusal.
                        format: date-time
                      kind:
                        type: string
                        description: The kind of the resource that AWS refuses to delete.
                      id:
                        type: string
                        description: The ID of the resource that AWS refuses to delete.
                      code:
                        type: string
                        description: The error code of AWS's refusal.
                      message:
                        type: string
                        description: The error message of AWS's refusal.
                deletions:
                  type: array
                  description:
                    What the reaper has deleted. It lists the newest 200 terminations, of up to 2,000 instances, and as many
                    deletions of other kinds.
                  items: &deletion
                    type: object
                    required: [at, passID, kind, ids, proof]
                    properties: &fields
                      at:
                        type: string
                        description: When the deletion was sent to AWS.
                        format: date-time
                      passID:
                        type: string
                        description: The ID of the pass that made the deletion.
                      proof:
                        type: string
                        description: The proof that the cluster was this installation's to reap.
                      actor:
                        type: string
                        description: The Kubernetes user that made the deletion.
                      principal:
                        type: string
                        description: The ARN of the AWS principal that made the deletion.
                      dueBy:
                        type: string
                        description:
                          Why the deletion was due. This is the grace period and its source, or the annotation or tag that skipped
                          it.
                      serial:
                        type: integer
                        description: A number by which the metrics count this deletion exactly once.
                        format: int64
                      kind:
                        type: string
                        description: The kind of the resources in this deletion, such as instances.
                      ids:
                        type: array
                        description: The EC2 IDs or ARNs of the resources in this deletion.
                        items: { type: string }
                      requestID:
                        type: string
                        description: AWS's ID of the request that made the deletion.
                      forced:
                        type: boolean
                        description: The instances were terminated by force.
                      repeat:
                        type: boolean
                        description: The instances were already shutting down when this call was made.
                      unconfirmed:
                        type: boolean
                        description: The call to delete failed or was cut off, and a later check found the resources gone.
                      bill:
                        type: object
                        description: What the terminated instances cost, for the history command.
                        properties:
                          account:
                            type: string
                            description: The AWS account of the terminated instances.
                          hostedCluster:
                            type: string
                            description: The namespace/name of the terminated instances' HostedCluster, if it was seen here.
                          vcpus:
                            type: integer
                            description: The vCPUs of the terminated instances.
                          tags:
                            type: object
                            description: The tags that all the terminated instances had, without those that Karpenter, Kubernetes and AWS add.
                            additionalProperties: { type: string }
                          priced:
                            type: integer
                            description: How many of the terminated instances had a full list price.
                          costPerHour:
                            type: number
                            description: What the terminated instances cost an hour, in US dollars at list prices.
                          cost:
                            type: number
                            description:
                              The loss, in US dollars at list prices. It is what the instances cost from their cluster's deletion or
                              adoption until their termination.
                          costSinceLaunch:
                            type: number
                            description:
                              What the terminated instances cost from their launch, in US dollars at list prices. It includes the time in
                              which they were in use.
                terminating:
                  type: object
                  description: The instances that a pass was about to terminate, or whose termination AWS has not answered.
                  required: [passID, at, proof, ids]
                  properties: *fields
                deleting:
                  type: array
                  description: The resources other than instances that a pass was about to delete, or whose deletion AWS has not answered.
                  items: *deletion
                unstuck:
                  type: object
                  description: Set once --unstick has taken Karpenter's finalizer off the cluster's control plane.
                  required: [at, passID, proof, controlPlane]
                  properties:
                    at:
                      type: string
                      description: When Karpenter's finalizer was taken off.
                      format: date-time
                    passID:
                      type: string
                      description: The ID of the pass that took Karpenter's finalizer off.
                    proof:
                      type: string
                      description: The proof that the cluster was this installation's to reap.
                    actor:
                      type: string
                      description: The Kubernetes user that took Karpenter's finalizer off.
                    principal:
                      type: string
                      description: The ARN of an AWS principal. It is not set, since taking off a finalizer makes no call to AWS.
                    dueBy:
                      type: string
                      description: Why unsticking was due. This is the grace period and its source, or the annotation that skipped it.
                    serial:
                      type: integer
                      description: A number by which the metrics count this unsticking exactly once.
                      format: int64
                    controlPlane:
                      type: string
                      description: The namespace/name of the HostedControlPlane that Karpenter's finalizer was taken off.
                    pending:
                      type: boolean
                      description: A pass was about to take Karpenter's finalizer off, and has not confirmed that it did.
