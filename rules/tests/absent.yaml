rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: with no series at all, only one alert fires
    interval: 1m
    input_series: []
    alert_rule_test:
      - { alertname: KarpenterReaperMetricsAbsent, eval_time: 14m, exp_alerts: [] }
      - alertname: KarpenterReaperMetricsAbsent
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Prometheus has no metrics from the reaper.
              description: 'No other karpenter-reaper alert can fire until they are back, while passes may go on deleting. To see whether its pods run, run `kubectl get pods -n karpenter-reaper`.'
              runbook: docs/runbooks.md#karpenterreapermetricsabsent
      - { alertname: KarpenterReaperLeakOutlivesGrace, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakDueInDryRun, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperClusterHeld, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperClusterOptedOut, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperTooManyLeaks, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperUnclaimedInstances, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperDeletionStuck, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperDeletionsFailing, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperScopeUnreadable, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperNoRecentSuccess, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperNeverSucceeded, eval_time: 2h, exp_alerts: [] }
      - { alertname: KarpenterReaperLeakFound, eval_time: 120m, exp_alerts: [] }
      - { alertname: KarpenterReaperInstancesTerminated, eval_time: 120m, exp_alerts: [] }
      - { alertname: KarpenterReaperMachinesLeaked, eval_time: 120m, exp_alerts: [] }
      - { alertname: KarpenterReaperRelaunching, eval_time: 120m, exp_alerts: [] }
      - { alertname: KarpenterReaperSuspendedItself, eval_time: 120m, exp_alerts: [] }
      - { alertname: KarpenterReaperSuspendedTooLong, eval_time: 120m, exp_alerts: [] }
