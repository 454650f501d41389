rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: deletions that fail in every pass
    interval: 1m
    input_series:
      - series: karpenter_reaper_delete_failures_total{kind="instances",job="exporter"}
        values: 0+1x90
      - series: karpenter_reaper_delete_failures_total{kind="instances",job="pushed"}
        values: 0+1x90
      - series: karpenter_reaper_delete_failures_total{kind="launch-templates"}
        values: 0x90
      - series: karpenter_reaper_leaked_resources{infra_id="a",kind="instances",verdict="due"}
        values: 1x90
      - series: karpenter_reaper_leaked_resources{infra_id="b",kind="instances",verdict="due"}
        values: 1x90
      - series: karpenter_reaper_leaked_resources{infra_id="c",kind="instances",verdict="waiting"}
        values: 1x90
    alert_rule_test:
      - { alertname: KarpenterReaperDeletionsFailing, eval_time: 45m, exp_alerts: [] }
      - alertname: KarpenterReaperDeletionsFailing
        eval_time: 46m
        exp_alerts:
          - exp_labels: { severity: warning, kind: instances }
            exp_annotations:
              summary: Deletions keep failing.
              description: 'AWS keeps refusing to delete instances of a, b. For its errors, run `kubectl get events -n default --field-selector reason=Refused`.'
              runbook: docs/runbooks.md#karpenterreaperdeletionsfailing

  - name: deletions that fail in a pass every 15 minutes
    interval: 1m
    input_series:
      - series: karpenter_reaper_delete_failures_total{kind="instances"}
        values: 0 1x14 2x14 3x14 4x14
    alert_rule_test:
      - alertname: KarpenterReaperDeletionsFailing
        eval_time: 46m
        exp_alerts:
          - exp_labels: { severity: warning, kind: instances }
            exp_annotations:
              summary: Deletions keep failing.
              description: 'AWS keeps refusing to delete instances. For its errors, run `kubectl get events -n default --field-selector reason=Refused`.'
              runbook: docs/runbooks.md#karpenterreaperdeletionsfailing

  - name: one bad pass
    interval: 1m
    input_series:
      - series: karpenter_reaper_delete_failures_total{kind="instances"}
        values: 0 40x90
    alert_rule_test:
      - { alertname: KarpenterReaperDeletionsFailing, eval_time: 46m, exp_alerts: [] }
      - { alertname: KarpenterReaperDeletionsFailing, eval_time: 90m, exp_alerts: [] }

  - name: old failures that a new pod serves
    interval: 1m
    input_series:
      - series: karpenter_reaper_delete_failures_total{kind="instances",pod="old"}
        values: 7x9 stale
      - series: karpenter_reaper_delete_failures_total{kind="instances",pod="new"}
        values: _x10 7x80
    alert_rule_test:
      - { alertname: KarpenterReaperDeletionsFailing, eval_time: 56m, exp_alerts: [] }

  - name: an unreadable region, beside one that recovers
    interval: 1m
    input_series:
      - series: karpenter_reaper_scope_readable{account="111111111111",region="us-east-1",job="exporter"}
        values: 0x60
      - series: karpenter_reaper_scope_readable{account="111111111111",region="us-east-1",job="pushed"}
        values: 0x60
      - series: karpenter_reaper_scope_readable{account="111111111111",region="eu-west-1"}
        values: 0x10 1x50
    alert_rule_test:
      - { alertname: KarpenterReaperScopeUnreadable, eval_time: 19m, exp_alerts: [] }
      - alertname: KarpenterReaperScopeUnreadable
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: An AWS account or region cannot be read.
              description: 'Most passes cannot read all of 111111111111/us-east-1, so leaks there may be missed. For the errors, run `kubectl logs -n karpenter-reaper -l app.kubernetes.io/component=pass --tail=50`.'
              runbook: docs/runbooks.md#karpenterreaperscopeunreadable

  - name: passes that stop, while the exporter or Pushgateway goes on serving
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_success_timestamp_seconds{job="exporter"}
        values: _ 60x90
      - series: karpenter_reaper_last_success_timestamp_seconds{job="pushed"}
        values: _ 60x90
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: _ 60x90
    alert_rule_test:
      - { alertname: KarpenterReaperNoRecentSuccess, eval_time: 36m, exp_alerts: [] }
      - alertname: KarpenterReaperNoRecentSuccess
        eval_time: 37m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No pass has succeeded for over 30 minutes.
              description: 'The last pass that succeeded was 36m 0s ago, so leaks may go unseen. To see whether passes run, run `kubectl get cronjobs,deployments,pods -n karpenter-reaper`.'
              runbook: docs/runbooks.md#karpenterreapernorecentsuccess
      - { alertname: KarpenterReaperNeverSucceeded, eval_time: 90m, exp_alerts: [] }
      - { alertname: KarpenterReaperMetricsAbsent, eval_time: 90m, exp_alerts: [] }

  - name: passes that succeed, whatever a forgotten Pushgateway says
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_success_timestamp_seconds{job="exporter"}
        values: 60+60x90
      - series: karpenter_reaper_last_success_timestamp_seconds{job="pushed"}
        values: 1x90
    alert_rule_test:
      - { alertname: KarpenterReaperNoRecentSuccess, eval_time: 90m, exp_alerts: [] }
      - { alertname: KarpenterReaperNeverSucceeded, eval_time: 90m, exp_alerts: [] }

  - name: no success ever
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_success_timestamp_seconds{job="exporter"}
        values: 0x90
      - series: karpenter_reaper_last_success_timestamp_seconds{job="pushed"}
        values: 0x90
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0x90
    alert_rule_test:
      - { alertname: KarpenterReaperNeverSucceeded, eval_time: 29m, exp_alerts: [] }
      - alertname: KarpenterReaperNeverSucceeded
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No pass has ever succeeded.
              description: 'The reaper is installed, but no pass has yet read all that it needs. For the errors, run `kubectl logs -n karpenter-reaper -l app.kubernetes.io/component=pass --tail=50`.'
              runbook: docs/runbooks.md#karpenterreaperneversucceeded
      - { alertname: KarpenterReaperNoRecentSuccess, eval_time: 90m, exp_alerts: [] }
      - { alertname: KarpenterReaperMetricsAbsent, eval_time: 90m, exp_alerts: [] }

  - name: a first success soon after installing
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_success_timestamp_seconds
        values: 0x9 600+60x80
    alert_rule_test:
      - { alertname: KarpenterReaperNeverSucceeded, eval_time: 30m, exp_alerts: [] }
      - { alertname: KarpenterReaperNoRecentSuccess, eval_time: 90m, exp_alerts: [] }

  - name: metrics that go away
    interval: 1m
    input_series:
      - series: karpenter_reaper_last_pass_timestamp_seconds
        values: 0+60x9 stale
    alert_rule_test:
      - { alertname: KarpenterReaperMetricsAbsent, eval_time: 24m, exp_alerts: [] }
      - alertname: KarpenterReaperMetricsAbsent
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Prometheus has no metrics from the reaper.
              description: 'No other karpenter-reaper alert can fire until they are back, while passes may go on deleting. To see whether its pods run, run `kubectl get pods -n karpenter-reaper`.'
              runbook: docs/runbooks.md#karpenterreapermetricsabsent

  - name: a brake that is forgotten, then released
    interval: 1m
    input_series:
      - series: karpenter_reaper_suspended
        values: 0 1x299 0x20
      - series: karpenter_reaper_suspended_since_timestamp_seconds
        values: _ 60x299 stale
    alert_rule_test:
      - { alertname: KarpenterReaperSuspendedTooLong, eval_time: 246m, exp_alerts: [] }
      - alertname: KarpenterReaperSuspendedTooLong
        eval_time: 247m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The reaper has been suspended for over 4 hours.
              description: 'Nothing has been deleted for 4h 6m 0s. To see who suspended it, and what resuming would delete, run `karpenter-reaper scan --verdict due`.'
              runbook: docs/runbooks.md#karpenterreapersuspendedtoolong
      - { alertname: KarpenterReaperSuspendedTooLong, eval_time: 301m, exp_alerts: [] }

  - name: a brake that is released in time
    interval: 1m
    input_series:
      - series: karpenter_reaper_suspended
        values: 0 1x119 0x200
      - series: karpenter_reaper_suspended_since_timestamp_seconds
        values: _ 60x119 0x200
    alert_rule_test:
      - { alertname: KarpenterReaperSuspendedTooLong, eval_time: 120m, exp_alerts: [] }
      - { alertname: KarpenterReaperSuspendedTooLong, eval_time: 300m, exp_alerts: [] }
