rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: each sign of life
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 2x90
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 2x90
      - series: karpenter_reaper_leaked_resources{infra_id="c",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 2x90
      - series: karpenter_reaper_leaked_resources{infra_id="d",account="111111111111",region="us-east-1",kind="machines",verdict="held"}
        values: 2x90
      - series: karpenter_reaper_cluster_held{infra_id="a",account="111111111111",region="us-east-1",reason="paused",job="exporter"}
        values: 1x90
      - series: karpenter_reaper_cluster_held{infra_id="b",account="111111111111",region="us-east-1",reason="control-plane-alive",job="exporter"}
        values: 1x90
      - series: karpenter_reaper_cluster_held{infra_id="c",account="111111111111",region="us-east-1",reason="api-answers",job="exporter"}
        values: 1x90
      - series: karpenter_reaper_cluster_held{infra_id="d",account="111111111111",region="us-east-1",reason="launched-after-deletion",job="exporter"}
        values: 1x90
      - series: karpenter_reaper_cluster_held{infra_id="a",account="111111111111",region="us-east-1",reason="paused",job="pushed"}
        values: 1x90
    alert_rule_test:
      - { alertname: KarpenterReaperClusterHeld, eval_time: 14m, exp_alerts: [] }
      - alertname: KarpenterReaperClusterHeld
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1, reason: paused }
            exp_annotations:
              summary: A deleted cluster may still be in use, so it is not reaped.
              description: 'a in 111111111111/us-east-1 is held as paused, so nothing of it is deleted. To see why, and how to end that, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperclusterheld
          - exp_labels:
              {
                severity: warning,
                infra_id: b,
                account: '111111111111',
                region: us-east-1,
                reason: control-plane-alive,
              }
            exp_annotations:
              summary: A deleted cluster may still be in use, so it is not reaped.
              description: 'b in 111111111111/us-east-1 is held as control-plane-alive, so nothing of it is deleted. To see why, and how to end that, run `karpenter-reaper explain b`.'
              runbook: docs/runbooks.md#karpenterreaperclusterheld
          - exp_labels:
              { severity: warning, infra_id: c, account: '111111111111', region: us-east-1, reason: api-answers }
            exp_annotations:
              summary: A deleted cluster may still be in use, so it is not reaped.
              description: 'c in 111111111111/us-east-1 is held as api-answers, so nothing of it is deleted. To see why, and how to end that, run `karpenter-reaper explain c`.'
              runbook: docs/runbooks.md#karpenterreaperclusterheld
          - exp_labels:
              {
                severity: warning,
                infra_id: d,
                account: '111111111111',
                region: us-east-1,
                reason: launched-after-deletion,
              }
            exp_annotations:
              summary: A deleted cluster may still be in use, so it is not reaped.
              description: 'd in 111111111111/us-east-1 is held as launched-after-deletion, so nothing of it is deleted. To see why, and how to end that, run `karpenter-reaper explain d`.'
              runbook: docs/runbooks.md#karpenterreaperclusterheld
      - { alertname: KarpenterReaperClusterOptedOut, eval_time: 90m, exp_alerts: [] }

  - name: a hold that ends
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 2x20 stale
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due"}
        values: _x21 2x60
      - series: karpenter_reaper_cluster_held{infra_id="a",account="111111111111",region="us-east-1",reason="api-answers"}
        values: 1x20 stale
    alert_rule_test:
      - { alertname: KarpenterReaperClusterHeld, eval_time: 60m, exp_alerts: [] }

  - name: opt-outs are only information
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 2x90
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 2x90
      - series: karpenter_reaper_cluster_held{infra_id="a",account="111111111111",region="us-east-1",reason="opted-out",job="exporter"}
        values: 1x90
      - series: karpenter_reaper_cluster_held{infra_id="a",account="111111111111",region="us-east-1",reason="opted-out",job="pushed"}
        values: 1x90
      - series: karpenter_reaper_cluster_held{infra_id="b",account="111111111111",region="us-east-1",reason="keep-tag"}
        values: 1x90
    alert_rule_test:
      - { alertname: KarpenterReaperClusterOptedOut, eval_time: 59m, exp_alerts: [] }
      - alertname: KarpenterReaperClusterOptedOut
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: info, infra_id: a, account: '111111111111', region: us-east-1, reason: opted-out }
            exp_annotations:
              summary: A deleted cluster's resources are kept by an annotation or a tag.
              description: 'a in 111111111111/us-east-1 is held as opted-out, so nothing of it is deleted. If nobody meant that, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperclusteroptedout
          - exp_labels: { severity: info, infra_id: b, account: '111111111111', region: us-east-1, reason: keep-tag }
            exp_annotations:
              summary: A deleted cluster's resources are kept by an annotation or a tag.
              description: 'b in 111111111111/us-east-1 is held as keep-tag, so nothing of it is deleted. If nobody meant that, run `karpenter-reaper explain b`.'
              runbook: docs/runbooks.md#karpenterreaperclusteroptedout
      - { alertname: KarpenterReaperClusterHeld, eval_time: 90m, exp_alerts: [] }

  - name: holds with no instance or machine
    interval: 1m
    input_series:
      - series: karpenter_reaper_cluster_held{infra_id="a",account="111111111111",region="us-east-1",reason="paused"}
        values: 1x90
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="launch-templates",verdict="held"}
        values: 1x90
      - series: karpenter_reaper_cluster_held{infra_id="b",account="111111111111",region="us-east-1",reason="opted-out"}
        values: 1x90
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="launch-templates",verdict="held"}
        values: 1x90
      - series: karpenter_reaper_cluster_held{infra_id="c",account="111111111111",region="us-east-1",reason="relaunching"}
        values: 1x90
      - series: karpenter_reaper_leaked_resources{infra_id="c",account="111111111111",region="us-east-1",kind="launch-templates",verdict="held"}
        values: 1x90
    alert_rule_test:
      - { alertname: KarpenterReaperClusterHeld, eval_time: 90m, exp_alerts: [] }
      - { alertname: KarpenterReaperClusterOptedOut, eval_time: 90m, exp_alerts: [] }
      - { alertname: KarpenterReaperRelaunching, eval_time: 90m, exp_alerts: [] }

  - name: a Karpenter that relaunches has an alert of its own, beside one that only polls
    interval: 1m
    input_series:
      - series: karpenter_reaper_cluster_held{infra_id="a",account="111111111111",region="us-east-1",reason="relaunching"}
        values: 1x70 stale
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 3x70 stale
      - series: karpenter_reaper_cluster_held{infra_id="b",account="111111111111",region="us-east-1",reason="karpenter-active"}
        values: 1x90
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 3x90
    alert_rule_test:
      - { alertname: KarpenterReaperRelaunching, eval_time: 0m, exp_alerts: [] }
      - alertname: KarpenterReaperRelaunching
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              { severity: warning, infra_id: a, account: '111111111111', region: us-east-1, reason: relaunching }
            exp_annotations:
              summary: A deleted cluster's Karpenter replaces the instances that are terminated.
              description: 'a in 111111111111/us-east-1 is held until its control plane is gone. To see what its teardown waits for, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperrelaunching
      - alertname: KarpenterReaperClusterHeld
        eval_time: 15m
        exp_alerts:
          - exp_labels:
              { severity: warning, infra_id: b, account: '111111111111', region: us-east-1, reason: karpenter-active }
            exp_annotations:
              summary: A deleted cluster may still be in use, so it is not reaped.
              description: 'b in 111111111111/us-east-1 is held as karpenter-active, so nothing of it is deleted. To see why, and how to end that, run `karpenter-reaper explain b`.'
              runbook: docs/runbooks.md#karpenterreaperclusterheld
      - { alertname: KarpenterReaperRelaunching, eval_time: 77m, exp_alerts: [] }

  - name: machines of a kind that is not enabled, which a hold or a tag keeps running
    interval: 1m
    input_series:
      - series: karpenter_reaper_held_machines{infra_id="a",account="111111111111",region="us-east-1",reason="paused"}
        values: 3x90
      - series: karpenter_reaper_held_machines{infra_id="b",account="111111111111",region="us-east-1",reason="keep-tag"}
        values: 3x90
    alert_rule_test:
      - { alertname: KarpenterReaperClusterHeld, eval_time: 14m, exp_alerts: [] }
      - alertname: KarpenterReaperClusterHeld
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1, reason: paused }
            exp_annotations:
              summary: A deleted cluster may still be in use, so it is not reaped.
              description: 'a in 111111111111/us-east-1 is held as paused, so nothing of it is deleted. To see why, and how to end that, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperclusterheld
      - alertname: KarpenterReaperClusterOptedOut
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: info, infra_id: b, account: '111111111111', region: us-east-1, reason: keep-tag }
            exp_annotations:
              summary: A deleted cluster's resources are kept by an annotation or a tag.
              description: 'b in 111111111111/us-east-1 is held as keep-tag, so nothing of it is deleted. If nobody meant that, run `karpenter-reaper explain b`.'
              runbook: docs/runbooks.md#karpenterreaperclusteroptedout
