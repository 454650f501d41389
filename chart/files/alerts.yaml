# Only `critical` is meant to page. `info` is for what someone chose, and for what is only a suspicion.
#
# Every expression takes the max or min over the labels that say where a series was scraped. So it gives one alert
# from the exporter, a Pushgateway or both. `cluster` stays, for a Prometheus that covers several management clusters.
# Only our own metrics are used, and no job or namespace is named, because OpenShift confines a user's rules to the
# metrics of their namespace.
#
# A gap must not start `for` again. So a series counts for 5 minutes after its last scrape, and a cluster that has
# become `unknown` counts for an hour as what it was before.
#
# An alert about a cluster ends with the same join, which adds `hosted_namespace` and `hosted_cluster`. `topk` keeps
# two sources from making it ambiguous, and `or ... ^ 0` supplies a 1 with neither label when the info series is missing.
#
# Each description names the clusters and the first command to run. An infraID can come from anyone's tag, so in a
# command `reReplaceAll` puts INFRA_ID for one that a shell would not read as one word. The chart puts its own namespace
# after `-n`.
#
# After a change: cp rules/alerts.yaml rules/dashboard.json chart/files/
groups:
  - name: karpenter-reaper.leaks
    rules:
      # The grace period is for noticing, so this fires as soon as the HostedCluster or its control plane has gone without
      # the instances. In a dry run it ends when LeakDueInDryRun begins.
      # Every teardown has instances and a deadline at first. So one that is under way must have taken over 10 minutes, be
      # within 15 of the deadline, and be enforced. All of that is as one pass saw it, with no older sample and no time():
      # the teardown may have ended since.
      # The value is when the instances are due, or between two waves the time of the next.
      - alert: KarpenterReaperLeakFound
        expr: |
          (
            max by (cluster, infra_id, account, region) (
              karpenter_reaper_reap_after_timestamp_seconds
              and (
                karpenter_reaper_reap_after_timestamp_seconds unless ignoring (account, region) karpenter_reaper_cluster_deleting_seconds
                or karpenter_reaper_reap_after_timestamp_seconds and ignoring (phase) karpenter_reaper_cluster_phase{phase=~"control-plane-gone|gone"}
                or karpenter_reaper_reap_after_timestamp_seconds - ignoring (infra_id, account, region) group_left () karpenter_reaper_last_pass_timestamp_seconds < 900
                and ignoring (account, region) karpenter_reaper_cluster_deleting_seconds > 600
                and karpenter_reaper_cluster_enforced == 1
              )
              unless (
                karpenter_reaper_cluster_enforced == 0
                and karpenter_reaper_reap_after_timestamp_seconds <= ignoring (infra_id, account, region) group_left () karpenter_reaper_last_pass_timestamp_seconds
              )
              unless karpenter_reaper_reap_after_timestamp_seconds <= karpenter_reaper_last_reaped_timestamp_seconds
              or karpenter_reaper_next_wave_timestamp_seconds and karpenter_reaper_cluster_enforced == 1
            )
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_cluster_enforced[5m]) ^ 0
          )
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A deleted cluster's instances still run.
          description: >-
            {{ $labels.infra_id }} was deleted, and its instances in {{ $labels.account }}/{{ $labels.region }} still run.
            {{- if printf "karpenter_reaper_cluster_enforced{cluster=%q, infra_id=%q} == 0" $labels.cluster $labels.infra_id | query }}
            It gets only dry runs. Real passes would terminate them
            {{- else if printf "karpenter_reaper_suspended{cluster=%q} == 1" $labels.cluster | query }}
            Deletions are suspended. Once they resume, the reaper will terminate them
            {{- else }} The reaper will terminate them{{ end }} from {{ $value | humanizeTimestamp }}.
            If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run
            `kubectl annotate --overwrite clusterrecord {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }} karpenter-reaper.io/enabled=false`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreaperleakfound

      - alert: KarpenterReaperInstancesTerminated
        expr: |
          (
            max by (cluster, infra_id, account, region) (last_over_time(karpenter_reaper_last_reaped_timestamp_seconds[5m])) > time() - 3600
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_last_reaped_timestamp_seconds[5m]) ^ 0
          )
        for: 1m
        labels:
          severity: info
        annotations:
          summary: A deleted cluster's instances were terminated.
          description: >-
            Instances of {{ $labels.infra_id }} in {{ $labels.account }}/{{ $labels.region }} were terminated at {{ $value | humanizeTimestamp }}.
            To see which, and why, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
          runbook: docs/runbooks.md#karpenterreaperinstancesterminated

      # Also a cluster that became `unknown` in place of `due`, as when CloudTrail may not be read.
      - alert: KarpenterReaperLeakOutlivesGrace
        expr: |
          (
            sum by (cluster, infra_id, account, region) (
              max by (cluster, infra_id, account, region, kind) (
                last_over_time(karpenter_reaper_leaked_resources{verdict=~"due|unknown"}[5m])
              )
            ) > 0
            and on (cluster, infra_id, account, region) (
              last_over_time(karpenter_reaper_leaked_resources{verdict="due"}[1h])
              or on (cluster, infra_id, account, region) (
                last_over_time(karpenter_reaper_reap_after_timestamp_seconds[1d]) < time()
                unless on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_cluster_held[1d])
              )
            )
            and on (cluster) max by (cluster) (last_over_time(karpenter_reaper_dry_run[5m])) == 0
            unless on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_cluster_enforced[5m]) == 0
            unless on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_next_wave_timestamp_seconds[5m]) > time()
            unless on (cluster) last_over_time(karpenter_reaper_suspended[5m]) == 1
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources[5m]) ^ 0
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A deleted cluster's resources are still there long after its grace period.
          description: >-
            {{ $labels.infra_id }} still has {{ $value }} resource(s) in {{ $labels.account }}/{{ $labels.region }} that should have been deleted.
            To see what is in the way, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace

      # A cluster that `enforce` does not match gets dry runs too.
      - alert: KarpenterReaperLeakDueInDryRun
        expr: |
          (
            sum by (cluster, infra_id, account, region) (
              max by (cluster, infra_id, account, region, kind) (
                last_over_time(karpenter_reaper_leaked_resources{verdict=~"due|unknown"}[5m])
              )
            ) > 0
            and on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{verdict="due"}[1h])
            and on (cluster, infra_id, account, region) (
              last_over_time(karpenter_reaper_cluster_enforced[5m]) == 0
              or last_over_time(karpenter_reaper_leaked_resources[5m]) and on (cluster) last_over_time(karpenter_reaper_dry_run[5m]) == 1
            )
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources[5m]) ^ 0
          )
        # The grace period was the wait.
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A leak is due, but this is a dry run.
          description: >-
            {{ $labels.infra_id }} has {{ $value }} resource(s) in {{ $labels.account }}/{{ $labels.region }} that a real run would delete.
            For the evidence, and the command that reaps it, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreaperleakdueindryrun

      # Where `resources` names machines, they count in the two alerts above instead.
      - alert: KarpenterReaperMachinesLeaked
        expr: |
          (
            max by (cluster, infra_id, account, region) (last_over_time(karpenter_reaper_leaked_machines[5m])) > 0
            unless on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{kind="machines"}[5m]) > 0
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_machines[5m]) ^ 0
          )
        # Longer than the time between two passes, so that an orderly teardown under a short grace period does not fire it.
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: A deleted cluster's ordinary NodePools still have instances.
          description: >-
            {{ $labels.infra_id }} has {{ $value }} machine(s) in {{ $labels.account }}/{{ $labels.region }} that the reaper is not set to terminate.
            For the command that does, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreapermachinesleaked

      # A pipeline has 6 hours to delete its network. The record keeps the start, so no gap sets that back.
      - alert: KarpenterReaperLeftoversBill
        expr: |
          (
            time() - min by (cluster, infra_id, account, region) (last_over_time(karpenter_reaper_billing_since_timestamp_seconds[5m])) > 6 * 3600
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_billing_since_timestamp_seconds[5m]) ^ 0
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A deleted cluster left things that bill, and that the reaper does not delete.
          description: >-
            {{ $labels.infra_id }} is gone, but what it left in {{ $labels.account }}/{{ $labels.region }} has billed for {{ $value | humanizeDuration }}.
            For the list, and the commands that delete it, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreaperleftoversbill

      - alert: KarpenterReaperRelaunching
        expr: |
          (
            max by (cluster, infra_id, account, region, reason) (
              last_over_time(karpenter_reaper_cluster_held{reason="relaunching"}[5m])
              or last_over_time(karpenter_reaper_cluster_held{reason="relaunching"}[1h])
              and on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{verdict="unknown"}[5m])
            ) == 1
            and on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{kind=~"instances|machines|load-balancers"}[5m]) > 0
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources[5m]) ^ 0
          )
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A deleted cluster's Karpenter replaces the instances that are terminated.
          description: >-
            {{ $labels.infra_id }} in {{ $labels.account }}/{{ $labels.region }} is held until its control plane is gone.
            To see what its teardown waits for, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreaperrelaunching

      # This and the next also cover machines where `resources` does not name them. The cluster is then `clean`.
      - alert: KarpenterReaperClusterHeld
        expr: |
          (
            max by (cluster, infra_id, account, region, reason) (
              last_over_time(karpenter_reaper_cluster_held{reason!~"opted-out|keep-tag|too-many-leaks|relaunching"}[5m])
              or last_over_time(karpenter_reaper_cluster_held{reason!~"opted-out|keep-tag|too-many-leaks|relaunching"}[1h])
              and on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{verdict="unknown"}[5m])
            ) == 1
            and on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{kind=~"instances|machines|load-balancers"}[5m]) > 0
            or (
              max by (cluster, infra_id, account, region, reason) (last_over_time(karpenter_reaper_held_machines{reason!~"opted-out|keep-tag"}[5m])) > 0
              unless on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{kind=~"instances|machines", verdict="held"}[5m]) > 0
            )
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources[5m]) ^ 0
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_held_machines[5m]) ^ 0
          )
        # Long enough for an API that answered only as it stopped to fall silent.
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A deleted cluster may still be in use, so it is not reaped.
          description: >-
            {{ $labels.infra_id }} in {{ $labels.account }}/{{ $labels.region }} is held as {{ $labels.reason }}, so nothing of it is deleted.
            To see why, and how to end that, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreaperclusterheld

      - alert: KarpenterReaperClusterOptedOut
        expr: |
          (
            max by (cluster, infra_id, account, region, reason) (
              last_over_time(karpenter_reaper_cluster_held{reason=~"opted-out|keep-tag"}[5m])
              or last_over_time(karpenter_reaper_cluster_held{reason=~"opted-out|keep-tag"}[1h])
              and on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{verdict="unknown"}[5m])
            ) == 1
            and on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{kind=~"instances|machines|load-balancers"}[5m]) > 0
            or (
              max by (cluster, infra_id, account, region, reason) (last_over_time(karpenter_reaper_held_machines{reason=~"opted-out|keep-tag"}[5m])) > 0
              unless on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{kind=~"instances|machines", verdict="held"}[5m]) > 0
            )
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources[5m]) ^ 0
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_held_machines[5m]) ^ 0
          )
        for: 1h
        labels:
          severity: info
        annotations:
          summary: A deleted cluster's resources are kept by an annotation or a tag.
          description: >-
            {{ $labels.infra_id }} in {{ $labels.account }}/{{ $labels.region }} is held as {{ $labels.reason }}, so nothing of it is deleted.
            If nobody meant that, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreaperclusteroptedout

      # One page for all, also behind another hold. It ends when each held cluster is restored, spoken for or empty.
      - alert: KarpenterReaperTooManyLeaks
        expr: |
          count by (cluster) (max by (cluster, infra_id) (last_over_time(karpenter_reaper_over_leak_limit[5m])) == 1)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: More clusters have leaked within a day than the leak limit allows.
          description: >-
            These HostedClusters were deleted within 24 hours, and left instances:
            {{- range $n, $one := printf "max by (infra_id) (last_over_time(karpenter_reaper_over_leak_limit{cluster=%q}[5m]))" $labels.cluster | query | sortByLabel "infra_id" }}
            {{- if lt $n 20 }}{{ if $n }},{{ end }} {{ $one.Labels.infra_id }}{{ else if eq $n 20 }} and more{{ end }}{{ end }}.
            That may be a bad sync, so the reaper terminates nothing of those that still run ({{ $value }}).
            Run `karpenter-reaper scan --verdict held`, and find out who deleted them.
          runbook: docs/runbooks.md#karpenterreapertoomanyleaks

      - alert: KarpenterReaperUnclaimedInstances
        expr: |
          (
            max by (cluster, infra_id, account, region) (
              last_over_time(karpenter_reaper_leaked_resources{verdict="unclaimed", kind="instances"}[5m])
              or last_over_time(karpenter_reaper_leaked_resources{verdict="unclaimed", kind="instances"}[1h])
              and on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources{verdict="unknown"}[5m])
            ) > 0
          )
          * on (cluster, infra_id, account, region) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id, account, region) (1,
            last_over_time(karpenter_reaper_cluster_info[5m])
            or on (cluster, infra_id, account, region) last_over_time(karpenter_reaper_leaked_resources[5m]) ^ 0
          )
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Karpenter instances belong to no cluster that is known here.
          description: >-
            {{ $labels.infra_id }} has {{ $value }} instance(s) in {{ $labels.account }}/{{ $labels.region }}, and nothing proves whose they are.
            For clues, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
            {{- range printf "max(karpenter_reaper_leaked_dollars_per_hour{cluster=%q, infra_id=%q, account=%q, region=%q}) >= 0.005"
            $labels.cluster $labels.infra_id $labels.account $labels.region | query }} All that it left costs ${{ printf "%.2f" .Value }} an hour at list prices.{{ end }}
          runbook: docs/runbooks.md#karpenterreaperunclaimedinstances

      # Not while the reaper is at work on it and on time: between two waves, or while only our own gate is left and waits for
      # the instances to be due. So the delay follows the grace period, CloudTrail and the waves, however long they are.
      - alert: KarpenterReaperDeletionStuck
        expr: |
          (
            max by (cluster, infra_id) (last_over_time(karpenter_reaper_cluster_deleting_seconds[5m])) > 3600
            unless on (cluster, infra_id) last_over_time(karpenter_reaper_next_wave_timestamp_seconds[5m]) > time() - 600
            unless on (cluster, infra_id) (
              last_over_time(karpenter_reaper_reap_after_timestamp_seconds[5m]) > time() - 600
              and on (cluster, infra_id) last_over_time(karpenter_reaper_cluster_phase{phase="gone"}[5m])
            )
          )
          * on (cluster, infra_id) group_left (hosted_namespace, hosted_cluster)
          topk by (cluster, infra_id) (1,
            last_over_time(karpenter_reaper_cluster_info{hosted_cluster!=""}[5m])
            or on (cluster, infra_id) last_over_time(karpenter_reaper_cluster_deleting_seconds[5m]) ^ 0
          )
        # Long enough for a teardown to end after the last wave.
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A HostedCluster has been deleting for over an hour.
          description: >-
            {{ $labels.infra_id }} has been deleting for {{ $value | humanizeDuration }}.
            To see what it waits for, run `karpenter-reaper explain {{ reReplaceAll ".*[^\\w.-].*" "INFRA_ID" $labels.infra_id }}`.
          runbook: docs/runbooks.md#karpenterreaperdeletionstuck

  - name: karpenter-reaper.health
    rules:
      - alert: KarpenterReaperSuspendedItself
        expr: |
          max by (cluster, after) (last_over_time(karpenter_reaper_self_suspended_until_timestamp_seconds[5m])) - time() > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The reaper deletes nothing for one grace period, since etcd may have been restored.
          description: >-
            {{ if eq $labels.after "restore" }}The watcher saw etcd go back in time.{{ else }}Passes have resumed after a long gap.{{ end }}
            A restore erases every suspension, opt-out and disown since its backup. Deletions resume in {{ $value | humanizeDuration }}.
            To see what will then be deleted, run `karpenter-reaper scan --verdict due,waiting`.
          runbook: docs/runbooks.md#karpenterreapersuspendeditself

      - alert: KarpenterReaperSuspendedTooLong
        expr: |
          time() - max by (cluster) (last_over_time(karpenter_reaper_suspended_since_timestamp_seconds[5m])) > 4 * 3600
          and on (cluster) min by (cluster) (last_over_time(karpenter_reaper_suspended[5m])) == 1
          unless on (cluster) last_over_time(karpenter_reaper_self_suspended_until_timestamp_seconds[5m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The reaper has been suspended for over 4 hours.
          description: >-
            Nothing has been deleted for {{ $value | humanizeDuration }}. To see who suspended it, and what resuming would delete,
            run `karpenter-reaper scan --verdict due`.
          runbook: docs/runbooks.md#karpenterreapersuspendedtoolong

      - alert: KarpenterReaperDeletionsFailing
        expr: |
          max by (cluster, kind) (increase(karpenter_reaper_delete_failures_total[30m])) > 0
        # Longer than the range, so that one bad pass does not fire it.
        for: 45m
        labels:
          severity: warning
        annotations:
          summary: Deletions keep failing.
          description: >-
            AWS keeps refusing to delete {{ $labels.kind }}
            {{- range $n, $one := printf "max by (infra_id) (karpenter_reaper_leaked_resources{cluster=%q, kind=%q, verdict=\"due\"})" $labels.cluster $labels.kind | query | sortByLabel "infra_id" }}
            {{- if lt $n 20 }}{{ if $n }},{{ else }} of{{ end }} {{ $one.Labels.infra_id }}{{ else if eq $n 20 }} and more{{ end }}{{ end }}.
            For its errors, run `kubectl get events -n default --field-selector reason=Refused`.
          runbook: docs/runbooks.md#karpenterreaperdeletionsfailing

      - alert: KarpenterReaperScopeUnreadable
        expr: |
          min by (cluster, account, region) (avg_over_time(karpenter_reaper_scope_readable[15m])) < 0.5
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: An AWS account or region cannot be read.
          description: >-
            Most passes cannot read all of {{ $labels.account }}/{{ $labels.region }}, so leaks there may be missed.
            For the errors, run `kubectl logs -n karpenter-reaper -l app.kubernetes.io/component=pass --tail=50`.
          runbook: docs/runbooks.md#karpenterreaperscopeunreadable

      - alert: KarpenterReaperNoRecentSuccess
        expr: |
          time() - (max by (cluster) (karpenter_reaper_last_success_timestamp_seconds) > 0) > 1800
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No pass has succeeded for over 30 minutes.
          description: >-
            The last pass that succeeded was {{ $value | humanizeDuration }} ago, so leaks may go unseen.
            To see whether passes run, run `kubectl get cronjobs,deployments,pods -n karpenter-reaper`.
          runbook: docs/runbooks.md#karpenterreapernorecentsuccess

      - alert: KarpenterReaperNeverSucceeded
        expr: |
          max by (cluster) (karpenter_reaper_last_success_timestamp_seconds) == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: No pass has ever succeeded.
          description: >-
            The reaper is installed, but no pass has yet read all that it needs.
            For the errors, run `kubectl logs -n karpenter-reaper -l app.kubernetes.io/component=pass --tail=50`.
          runbook: docs/runbooks.md#karpenterreaperneversucceeded

      - alert: KarpenterReaperMetricsAbsent
        expr: |
          max by (cluster) (last_over_time(karpenter_reaper_last_pass_timestamp_seconds[1d]))
          unless max by (cluster) (karpenter_reaper_last_pass_timestamp_seconds)
          or absent(last_over_time(karpenter_reaper_last_pass_timestamp_seconds[1d]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Prometheus has no metrics from the reaper.
          description: >-
            No other karpenter-reaper alert can fire until they are back, while passes may go on deleting.
            To see whether its pods run, run `kubectl get pods -n karpenter-reaper`.
          runbook: docs/runbooks.md#karpenterreapermetricsabsent
