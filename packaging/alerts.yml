# Alert rules for the metrics of `mortised --metrics`, scraped as the job "mortise".
groups:
  - name: mortise
    rules:
      - alert: MortiseDaemonDown
        expr: up{job="mortise"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: mortised does not answer, so pools that refuse admit no job.

      - alert: MortiseControllerDown
        expr: mortise_controller_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: slurmctld does not answer mortised.

      - alert: MortiseDeviceStranded
        expr: mortise_devices{state="stranded"} > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} {{ $labels.type }} devices are idle with no core or memory left for them."

      - alert: MortiseCardSick
        expr: mortise_card_healthy == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Card {{ $labels.pci }} of {{ $labels.node }} is sick: see `mortise fpga`."

      - alert: MortiseSettlementBehind
        expr: mortise_settlement_lag_seconds > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Runs are not being charged. See whether slurmdbd is up, and the daemon's log.

      - alert: MortiseBudgetNearlySpent
        expr: mortise_budget_used / (mortise_budget_granted > 0) > 0.9
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.project }} has used over 90% of its {{ $labels.pool }} budget."
