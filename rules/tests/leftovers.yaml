rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: what a clean cluster left warns after 6 hours, through a gap, and until it is gone
    interval: 1m
    input_series:
      # It began to bill 5 hours and 50 minutes before this test does.
      - series: karpenter_reaper_billing_since_timestamp_seconds{infra_id="a",account="111111111111",region="us-east-1",job="exporter"}
        values: -21000x12 stale _x2 -21000x24 stale
      # A pipeline deleted its NAT gateway in time.
      - series: karpenter_reaper_billing_since_timestamp_seconds{infra_id="ci",account="111111111111",region="us-east-1",job="exporter"}
        values: 0+0x30 stale
    alert_rule_test:
      - { alertname: KarpenterReaperLeftoversBill, eval_time: 15m, exp_alerts: [] }
      - alertname: KarpenterReaperLeftoversBill
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, infra_id: a, account: '111111111111', region: us-east-1 }
            exp_annotations:
              summary: A deleted cluster left things that bill, and that the reaper does not delete.
              description: a is gone, but what it left in 111111111111/us-east-1 has billed for 6h 6m 0s. For the list, and the commands that delete it, run `karpenter-reaper explain a`.
              runbook: docs/runbooks.md#karpenterreaperleftoversbill
      - { alertname: KarpenterReaperLeftoversBill, eval_time: 50m, exp_alerts: [] }

  - name: no series, no bill
    interval: 1m
    input_series: []
    alert_rule_test:
      - { alertname: KarpenterReaperLeftoversBill, eval_time: 7h, exp_alerts: [] }
