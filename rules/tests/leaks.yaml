rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a due leak in a real run, counted once from two sources
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due",job="exporter"}
        values: 3x60
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due",job="pushed"}
        values: 3x60
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="launch-templates",verdict="due",job="exporter"}
        values: 1x60
      - series: karpenter_reaper_dry_run{job="exporter"}
        values: 0x60
      - series: karpenter_reaper_dry_run{job="pushed"}
        values: 0x60
    alert_rule_test:
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 29m, exp_alerts: [] }
      - alertname: KarpenterReaperLeakOutlivesGrace
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's resources are still there long after its grace period.
              description: 'a still has 4 resource(s) in 111111111111/us-east-1 that should have been deleted. To see what is in the way, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace
      - { alertname: KarpenterReaperLeakDueInDryRun, eval_time: 30m, exp_alerts: [] }

  - name: a due leak in a dry run, counted once from two sources
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due",job="exporter"}
        values: 3x60
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due",job="pushed"}
        values: 3x60
      - series: karpenter_reaper_dry_run{job="exporter"}
        values: 1x60
      - series: karpenter_reaper_dry_run{job="pushed"}
        values: 1x60
    alert_rule_test:
      - { alertname: KarpenterReaperLeakDueInDryRun, eval_time: 0m, exp_alerts: [] }
      - alertname: KarpenterReaperLeakDueInDryRun
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A leak is due, but this is a dry run.
              description: 'a has 3 resource(s) in 111111111111/us-east-1 that a real run would delete. For the evidence, and the command that reaps it, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperleakdueindryrun
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 60m, exp_alerts: [] }

  - name: a new exporter pod does not start the wait again
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due",pod="old"}
        values: 3x14 stale
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due",pod="new"}
        values: _x15 3x45
      - series: karpenter_reaper_dry_run{pod="old"}
        values: 0x14 stale
      - series: karpenter_reaper_dry_run{pod="new"}
        values: _x15 0x45
    alert_rule_test:
      - alertname: KarpenterReaperLeakOutlivesGrace
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's resources are still there long after its grace period.
              description: 'a still has 3 resource(s) in 111111111111/us-east-1 that should have been deleted. To see what is in the way, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace

  - name: a leak that is reaped in time
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due"}
        values: 3x20 stale
      - series: karpenter_reaper_dry_run
        values: 0x60
    alert_rule_test:
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 30m, exp_alerts: [] }

  - name: leaks that are not due, in a real run and then in a dry run
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="waiting"}
        values: 3x120
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="instances",verdict="held"}
        values: 3x120
      - series: karpenter_reaper_leaked_resources{infra_id="c",account="111111111111",region="us-east-1",kind="instances",verdict="unknown"}
        values: 3x120
      - series: karpenter_reaper_dry_run
        values: 0x59 1x60
    alert_rule_test:
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 59m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakDueInDryRun, eval_time: 120m, exp_alerts: [] }
      - { alertname: KarpenterReaperUnclaimedInstances, eval_time: 120m, exp_alerts: [] }

  - name: one management cluster's dry run does not hide another's real run
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due",cluster="east"}
        values: 3x60
      - series: karpenter_reaper_dry_run{cluster="east"}
        values: 0x60
      - series: karpenter_reaper_dry_run{cluster="west"}
        values: 1x60
    alert_rule_test:
      - alertname: KarpenterReaperLeakOutlivesGrace
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1, cluster: east }
            exp_annotations:
              summary: A deleted cluster's resources are still there long after its grace period.
              description: 'a still has 3 resource(s) in 111111111111/us-east-1 that should have been deleted. To see what is in the way, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace
      - { alertname: KarpenterReaperLeakDueInDryRun, eval_time: 30m, exp_alerts: [] }

  - name: unclaimed instances
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="unclaimed",job="exporter"}
        values: 2x90
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="unclaimed",job="pushed"}
        values: 2x90
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="launch-templates",verdict="unclaimed"}
        values: 1x90
      - series: karpenter_reaper_dry_run
        values: 0x90
    alert_rule_test:
      - { alertname: KarpenterReaperUnclaimedInstances, eval_time: 59m, exp_alerts: [] }
      - alertname: KarpenterReaperUnclaimedInstances
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: info, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: Karpenter instances belong to no cluster that is known here.
              description: 'a has 2 instance(s) in 111111111111/us-east-1, and nothing proves whose they are. For clues, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperunclaimedinstances
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 90m, exp_alerts: [] }

  - name: a deletion that goes on, beside one that ends
    interval: 1m
    input_series:
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="a",job="exporter"}
        values: 0+60x90
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="a",job="pushed"}
        values: 0+60x90
      - series: karpenter_reaper_cluster_deleting_seconds{infra_id="b"}
        values: 0+60x65 stale
    alert_rule_test:
      - { alertname: KarpenterReaperDeletionStuck, eval_time: 75m, exp_alerts: [] }
      - alertname: KarpenterReaperDeletionStuck
        eval_time: 76m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a }
            exp_annotations:
              summary: A HostedCluster has been deleting for over an hour.
              description: 'a has been deleting for 1h 16m 0s. To see what it waits for, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperdeletionstuck

  - name: a cluster that is not enforced is a dry run, beside one that is
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due"}
        values: 3x60
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 0x60
      - series: karpenter_reaper_leaked_resources{infra_id="b",account="111111111111",region="us-east-1",kind="instances",verdict="due"}
        values: 2x60
      - series: karpenter_reaper_cluster_enforced{infra_id="b",account="111111111111",region="us-east-1"}
        values: 1x60
      - series: karpenter_reaper_dry_run
        values: 0x60
      - series: karpenter_reaper_suspended
        values: 0x60
    alert_rule_test:
      - alertname: KarpenterReaperLeakDueInDryRun
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A leak is due, but this is a dry run.
              description: 'a has 3 resource(s) in 111111111111/us-east-1 that a real run would delete. For the evidence, and the command that reaps it, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperleakdueindryrun
      - alertname: KarpenterReaperLeakOutlivesGrace
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: b, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's resources are still there long after its grace period.
              description: 'b still has 2 resource(s) in 111111111111/us-east-1 that should have been deleted. To see what is in the way, run `karpenter-reaper explain b`.'
              runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace

  - name: a leak under the brake is no failure until long after it is released
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a",account="111111111111",region="us-east-1",kind="instances",verdict="due"}
        values: 3x99
      - series: karpenter_reaper_cluster_enforced{infra_id="a",account="111111111111",region="us-east-1"}
        values: 1x99
      - series: karpenter_reaper_dry_run
        values: 0x99
      - series: karpenter_reaper_suspended
        values: 1x59 0x40
    alert_rule_test:
      - { alertname: KarpenterReaperLeakDueInDryRun, eval_time: 59m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 59m, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 89m, exp_alerts: [] }
      - alertname: KarpenterReaperLeakOutlivesGrace
        eval_time: 90m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's resources are still there long after its grace period.
              description: 'a still has 3 resource(s) in 111111111111/us-east-1 that should have been deleted. To see what is in the way, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace

  - name: machines that stay, beside those that an orderly teardown ends and those that the reaper is to terminate
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_machines{infra_id="a",account="111111111111",region="us-east-1",job="exporter"}
        values: 2x60
      - series: karpenter_reaper_leaked_machines{infra_id="a",account="111111111111",region="us-east-1",job="pushed"}
        values: 2x60
      - series: karpenter_reaper_leaked_machines{infra_id="b",account="111111111111",region="us-east-1"}
        values: 2x14 stale
      - series: karpenter_reaper_leaked_machines{infra_id="c",account="111111111111",region="us-east-1"}
        values: 2x60
      - series: karpenter_reaper_leaked_resources{infra_id="c",account="111111111111",region="us-east-1",kind="machines",verdict="due"}
        values: 2x60
      - series: karpenter_reaper_leaked_machines{infra_id="d",account="111111111111",region="us-east-1"}
        values: 0x60
      - series: karpenter_reaper_dry_run
        values: 0x60
    alert_rule_test:
      - { alertname: KarpenterReaperMachinesLeaked, eval_time: 19m, exp_alerts: [] }
      - alertname: KarpenterReaperMachinesLeaked
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's ordinary NodePools still have instances.
              description: 'a has 2 machine(s) in 111111111111/us-east-1 that the reaper is not set to terminate. For the command that does, run `karpenter-reaper explain a`.'
              runbook: docs/runbooks.md#karpenterreapermachinesleaked
      - alertname: KarpenterReaperLeakOutlivesGrace
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: c, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster's resources are still there long after its grace period.
              description: 'c still has 2 resource(s) in 111111111111/us-east-1 that should have been deleted. To see what is in the way, run `karpenter-reaper explain c`.'
              runbook: docs/runbooks.md#karpenterreaperleakoutlivesgrace

  - name: a name from a tag does not become part of a command
    interval: 1m
    input_series:
      - series: karpenter_reaper_leaked_resources{infra_id="a; b",account="111111111111",region="us-east-1",kind="instances",verdict="unclaimed"}
        values: 2x60
    alert_rule_test:
      - alertname: KarpenterReaperUnclaimedInstances
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: info, infra_id: a; b, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: Karpenter instances belong to no cluster that is known here.
              description: 'a; b has 2 instance(s) in 111111111111/us-east-1, and nothing proves whose they are. For clues, run `karpenter-reaper explain INFRA_ID`.'
              runbook: docs/runbooks.md#karpenterreaperunclaimedinstances
