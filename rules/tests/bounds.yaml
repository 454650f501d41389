rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: too many leaks are one page, which names all that were counted, and ends when none is held
    interval: 1m
    input_series:
      - series: karpenter_reaper_over_leak_limit{infra_id="b",job="exporter"}
        values: 1x70 0x30
      - series: karpenter_reaper_over_leak_limit{infra_id="b",job="pushed"}
        values: 1x70 0x30
      - series: karpenter_reaper_over_leak_limit{infra_id="a"}
        values: 1x70 0x30
      - series: karpenter_reaper_over_leak_limit{infra_id="reaped"}
        values: 0x100
      - series: karpenter_reaper_over_leak_limit{infra_id="far",cluster="west"}
        values: 0x100
      - series: karpenter_reaper_cluster_held{infra_id="a",account="111111111111",region="us-east-1",reason="too-many-leaks"}
        values: 1x70
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 2x70
    alert_rule_test:
      - { alertname: KarpenterReaperTooManyLeaks, eval_time: 0m, exp_alerts: [] }
      - alertname: KarpenterReaperTooManyLeaks
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: More clusters have leaked within a day than the leak limit allows.
              description: 'These HostedClusters were deleted within 24 hours, and left instances: a, b, reaped. That may be a bad sync, so the reaper terminates nothing of those that still run (2). Run `karpenter-reaper scan --verdict held`, and find out who deleted them.'
              runbook: docs/runbooks.md#karpenterreapertoomanyleaks
      - { alertname: KarpenterReaperTooManyLeaks, eval_time: 71m, exp_alerts: [] }
      - { alertname: KarpenterReaperClusterHeld, eval_time: 65m, exp_alerts: [] }

  - name: waves that are 20 minutes apart are each announced, and are no overdue leak until the last fails
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due"}
        values: 8x19 6x99
      - series: karpenter_reaper_next_wave_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1200x19 2400x19 stale
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x120
      - series: karpenter_reaper_dry_run
        values: 0x120
    alert_rule_test:
      - alertname: KarpenterReaperLeakFound
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 00:40:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound
      - { alertname: KarpenterReaperLeakFound, eval_time: 40m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 69m, exp_alerts: [] }
      - alertname: KarpenterReaperLeakOutlivesGrace
        eval_time: 70m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's resources are still there long after its grace period.
              description: 'a still has 6 resource(s) in 111111111111/us-east-1 that should have been deleted. To see what is in the way, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace
