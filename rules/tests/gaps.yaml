rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: passes that cannot read the region, from minute 10 to 25, start no wait again
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 3x9 stale _x15 3x60
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due"}
        values: 3x9 stale _x15 3x60
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="unknown"}
        values: _x10 3x15 stale
      - series: karpenter_reaper_cluster_held{infra_id="b",account="111111111111",region="us-east-1",reason="paused"}
        values: 1x9 stale _x15 1x60
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="instances",verdict="unknown"}
        values: _x10 3x15 stale
      - series: karpenter_reaper_leaked_resources{infra_id="c",account="111111111111",region="us-east-1",kind="instances",verdict="unclaimed"}
        values: 2x9 stale _x15 2x60
      - series: karpenter_reaper_leaked_resources{infra_id="c",account="111111111111",region="us-east-1",kind="instances",verdict="unknown"}
        values: _x10 2x15 stale
      - series: karpenter_reaper_dry_run
        values: 0x90
    alert_rule_test:
      - alertname: KarpenterReaperLeakOutlivesGrace
        eval_time: 30m
        exp_alerts: &outlives
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's resources are still there long after its grace period.
              description: 'a still has 3 resource(s) in 111111111111/us-east-1 that should have been deleted. To see what is in the way, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace
      - alertname: KarpenterReaperClusterHeld
        eval_time: 20m
        exp_alerts: &held
          - exp_labels: { severity: warning, infra_id: b, account: '111111111111', region: us-east-1, reason: paused }
            exp_annotations:
              summary: A deleted cluster may still be in use, so it is not reaped.
              description: 'b in 111111111111/us-east-1 is held as paused, so nothing of it is deleted. To see why, and how to end that, run `karpenter-reaper explain b`.'
              runbook: docs/runbooks.md#karpenterreaperclusterheld
      - alertname: KarpenterReaperUnclaimedInstances
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: info, infra_id: c, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: Karpenter instances belong to no cluster that is known here.
              description: 'c has 2 instance(s) in 111111111111/us-east-1, and nothing proves whose they are. For clues, run `karpenter-reaper explain c`.'
              runbook: docs/runbooks.md#karpenterreaperunclaimedinstances

  - name: three failed scrapes start no wait again, and the alerts end with their causes
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 3x19 stale _x2 3x47 stale
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due"}
        values: 3x19 stale _x2 3x47 stale
      - series: karpenter_reaper_cluster_held{infra_id="b",account="111111111111",region="us-east-1",reason="paused"}
        values: 1x19 stale _x2 1x47 stale
      - series: karpenter_reaper_dry_run
        values: 0x19 stale _x2 0x70
    alert_rule_test:
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 30m, exp_alerts: *outlives }
      - { alertname: KarpenterReaperClusterHeld, eval_time: 24m, exp_alerts: *held }
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 77m, exp_alerts: [] }
      - { alertname: KarpenterReaperClusterHeld, eval_time: 77m, exp_alerts: [] }

  - name: a region that one pass in four can read, beside one that three can
    interval: 5m
    input_series:
      - series: karpenter_reaper_scope_readable{account="111111111111",region="us-east-1"}
        values: 0 0 0 1 0 0 0 1 0 0 0 1 0
      - series: karpenter_reaper_scope_readable{account="111111111111",region="eu-west-1"}
        values: 1 1 1 0 1 1 1 0 1 1 1 0 1
    alert_rule_test:
      - alertname: KarpenterReaperScopeUnreadable
        eval_time: 56m
        exp_alerts:
          - exp_labels: { severity: warning, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: An AWS account or region cannot be read.
              description: 'Most passes cannot read all of 111111111111/us-east-1, so leaks there may be missed. For the errors, run `kubectl logs -n karpenter-reaper -l app.kubernetes.io/component=pass --tail=50`.'
              runbook: docs/runbooks.md#karpenterreaperscopeunreadable

  - name: one management cluster falls silent beside another
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds{cluster="east"}
        values: 0+60x9 stale
      - series: karpenter_reaper_last_pass_timestamp_seconds{cluster="west"}
        values: 0+60x60
    alert_rule_test:
      - alertname: KarpenterReaperMetricsAbsent
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, cluster: east }
            exp_annotations:
              summary: Prometheus has no metrics from the reaper.
              description: 'No other karpenter-reaper alert can fire until they are back, while passes may go on deleting. To see whether its pods run, run `kubectl get pods -n karpenter-reaper`.'
              runbook: docs/runbooks.md#karpenterreapermetricsabsent
