# Each deletion begins at minute 0. A value stands until the next pass.
rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a cluster that went without its instances is announced, and so is their end
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x4 300x4 600x4 900x4 1200x4 1500x4 1800x4 2100x4
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1800x34 stale
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x150
      - series: karpenter_reaper_suspended
        values: 0x99
      - series: karpenter_reaper_last_reaped_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: _x30 1800x90
    alert_rule_test:
      - { alertname: KarpenterReaperLeakFound, eval_time: 0m, exp_alerts: [] }
      - alertname: KarpenterReaperLeakFound
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 00:30:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound
      - alertname: KarpenterReaperLeakFound
        eval_time: 29m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 00:30:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound
      - { alertname: KarpenterReaperLeakFound, eval_time: 30m, exp_alerts: [] }
      - { alertname: KarpenterReaperInstancesTerminated, eval_time: 30m, exp_alerts: [] }
      - alertname: KarpenterReaperInstancesTerminated
        eval_time: 31m
        exp_alerts:
          - exp_labels: { severity: info, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances were terminated.
              description: 'Instances of a in 111111111111/us-east-1 were terminated at 1970-01-01 00:30:00 +0000 UTC. To see which, and why, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperinstancesterminated
      - { alertname: KarpenterReaperInstancesTerminated, eval_time: 90m, exp_alerts: [] }

  - name: a long grace period is announced from its start
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x14 900x14 1800x14 2700x14 3600x14 4500x14 5400x14 6300x14
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 7200x119
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x150
    alert_rule_test:
      - alertname: KarpenterReaperLeakFound
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 02:00:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound

  - name: a deletion that is stuck is announced, and stays so while the cap defers it
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x4 300x4 600x4 900x4 1200x4 1500x4 1800x4 2100x4
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1800x39
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="a"}
        values: 0x4 300x4 600x4 900x4 1200x4 1500x4 1800x4 2100x4
      - series: karpenter_reaper_cluster_phase{infra_id="a",account="111111111111",region="us-east-1",phase="deleting"}
        values: 1x39
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x150
    alert_rule_test:
      - { alertname: KarpenterReaperLeakFound, eval_time: 20m, exp_alerts: [] }
      - alertname: KarpenterReaperLeakFound
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 00:30:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound
      - alertname: KarpenterReaperLeakFound
        eval_time: 39m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 00:30:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound

  - name: a leak whose control plane is gone is announced at once
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x4 300x4
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 60x4 stale
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="a"}
        values: 0x4 300x4
      - series: karpenter_reaper_cluster_phase{infra_id="a",account="111111111111",region="us-east-1",phase="control-plane-gone"}
        values: 1x9
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x150
    alert_rule_test:
      - alertname: KarpenterReaperLeakFound
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 00:01:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound

  - name: a leak behind the gate is announced at once, where only our finalizer is left
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x4 300x4
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 60x4 stale
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="a"}
        values: 0x4 300x4
      - series: karpenter_reaper_cluster_phase{infra_id="a",account="111111111111",region="us-east-1",phase="gone"}
        values: 1x9
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x150
    alert_rule_test:
      - alertname: KarpenterReaperLeakFound
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 00:01:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound

  - name: an orderly teardown that ends just after a pass, with the gate on until the next
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x4 300x4 600x4 900x4 1200x4 1500x4 1800x4
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1800x19 stale
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="a"}
        values: 0x4 300x4 600x4 900x4 1200x4 stale
      - series: karpenter_reaper_cluster_phase{infra_id="a",account="111111111111",region="us-east-1",phase="control-plane-deleting"}
        values: 1x19 stale
      - series: karpenter_reaper_cluster_phase{infra_id="a",account="111111111111",region="us-east-1",phase="control-plane-gone"}
        values: _x20 1x4 stale
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x150
    alert_rule_test:
      - { alertname: KarpenterReaperLeakFound, eval_time: 2m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 16m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 19m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 21m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 24m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 26m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 31m, exp_alerts: [] }
      - { alertname: KarpenterReaperInstancesTerminated, eval_time: 31m, exp_alerts: [] }

  - name: an orderly teardown whose only sample stands for 15 minutes, past a short grace period
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x14 900x14
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 300x14 stale
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="a"}
        values: 20x14 stale
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x150
    alert_rule_test:
      - { alertname: KarpenterReaperLeakFound, eval_time: 2m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 6m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 14m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 16m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 19m, exp_alerts: [] }

  - name: an orderly teardown, while a forgotten Pushgateway and a newer pass disagree
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds{job="exporter"}
        values: 1500x30
      - series: karpenter_reaper_last_pass_timestamp_seconds{job="pushed"}
        values: 660x30
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1",job="pushed"}
        values: 1800x30
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="a",job="pushed"}
        values: 660x30
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1",job="pushed"}
        values: 1x30
    alert_rule_test:
      - { alertname: KarpenterReaperLeakFound, eval_time: 30m, exp_alerts: [] }

  - name: a leak is announced in a dry run and under the brake too, with what that means for its instances
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x4 300x4 600x4 900x4 1200x4 1500x4 1800x4
      - series: karpenter_reaper_reap_after_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1800x34
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 0x9 1x14 0x9
      - series: karpenter_reaper_suspended
        values: 0x9 1x9 0x14
    alert_rule_test:
      - alertname: KarpenterReaperLeakFound
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. It gets only dry runs. Real passes would terminate them from 1970-01-01 00:30:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound
      - alertname: KarpenterReaperLeakFound
        eval_time: 19m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. Deletions are suspended. Once they resume, the reaper will terminate them from 1970-01-01 00:30:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound
      - alertname: KarpenterReaperLeakFound
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's instances still run.
              description: 'a was deleted, and its instances in 111111111111/us-east-1 still run. The reaper will terminate them from 1970-01-01 00:30:00 +0000 UTC. If it was meant to go, do nothing. To keep them, tag them karpenter-reaper.io/keep, or run `kubectl annotate --overwrite clusterrecord a karpenter-reaper.io/enabled=false`.'
              runbook: docs/runbooks.md#karpenterreaperleakfound
      - { alertname: KarpenterReaperLeakFound, eval_time: 30m, exp_alerts: [] }
