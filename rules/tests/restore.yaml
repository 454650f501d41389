rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a brake that the reaper has set after a gap, for 30 minutes
    interval: 1m
    input_series:
      - series: karpenter_reaper_self_suspended_until_timestamp_seconds{after="gap"}
        values: _x10 2400x40
    alert_rule_test:
      - { alertname: KarpenterReaperSuspendedItself, eval_time: 10m, exp_alerts: [] }
      - alertname: KarpenterReaperSuspendedItself
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, after: gap }
            exp_annotations:
              summary: The reaper deletes nothing for one grace period, since etcd may have been restored.
              description: 'Passes have resumed after a long gap. A restore erases every suspension, opt-out and disown since its backup. Deletions resume in 29m 0s. To see what will then be deleted, run `karpenter-reaper scan --verdict due,waiting`.'
              runbook: docs/runbooks.md#karpenterreapersuspendeditself
      - { alertname: KarpenterReaperSuspendedItself, eval_time: 40m, exp_alerts: [] }

  - name: a brake that the reaper has set after a restore, for 30 minutes
    interval: 1m
    input_series:
      - series: karpenter_reaper_self_suspended_until_timestamp_seconds{after="restore"}
        values: _x10 2400x40
    alert_rule_test:
      - { alertname: KarpenterReaperSuspendedItself, eval_time: 10m, exp_alerts: [] }
      - alertname: KarpenterReaperSuspendedItself
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, after: restore }
            exp_annotations:
              summary: The reaper deletes nothing for one grace period, since etcd may have been restored.
              description: 'The watcher saw etcd go back in time. A restore erases every suspension, opt-out and disown since its backup. Deletions resume in 29m 0s. To see what will then be deleted, run `karpenter-reaper scan --verdict due,waiting`.'
              runbook: docs/runbooks.md#karpenterreapersuspendeditself
      - { alertname: KarpenterReaperSuspendedItself, eval_time: 40m, exp_alerts: [] }

  - name: such a brake is not a forgotten one, however long the grace period
    interval: 1m
    input_series:
      - series: karpenter_reaper_suspended
        values: 1x300
      - series: karpenter_reaper_suspended_since_timestamp_seconds
        values: 0x300
      - series: karpenter_reaper_self_suspended_until_timestamp_seconds{after="gap"}
        values: 28800x300
    alert_rule_test:
      - { alertname: KarpenterReaperSuspendedTooLong, eval_time: 300m, exp_alerts: [] }
