# Alerts on the metrics of jmx-exporter.yaml. A critical one is worth waking someone.
groups:
  - name: sidetrack
    rules:
      - alert: SidetrackTaskFailed
        expr: sum by (job, connector) (kafka_connect_connector_task_status{status="failed"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.connector }} has a failed task, which delivers nothing until it is restarted"
          runbook: docs/runbook.md#sidetracktaskfailed

      - alert: SidetrackHolding
        expr: max by (job, connector) (sidetrack_holding) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.connector }} is waiting out an outage"
          runbook: docs/runbook.md#sidetrackholding

      # A hold has its own alert, and a pause is on purpose. Filtered and failed records are progress too.
      - alert: SidetrackStalled
        expr: |
          sum by (job, connector) (
            sidetrack_lag_records > 0
            and sidetrack_last_delivery_age_seconds > 120
            unless sidetrack_holding > 0
            unless on (job, connector, task) kafka_connect_connector_task_status{status="paused"}
            unless rate(sidetrack_filtered_total[5m]) + rate(sidetrack_dropped_total[5m])
              + rate(sidetrack_retried_total[5m]) + rate(sidetrack_dead_lettered_total[5m]) > 0
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} records wait for {{ $labels.connector }}, which delivers nothing and has no hold"
          runbook: docs/runbook.md#sidetrackstalled

      - alert: SidetrackDeadLetterFlood
        expr: |
          sum by (job, connector) (increase(sidetrack_dead_lettered_total[10m])) > 100
          and
          sum by (job, connector) (increase(sidetrack_dead_lettered_total[10m]))
            > 0.1 * sum by (job, connector) (increase(sidetrack_delivered_total[10m]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.connector }} has dead-lettered {{ $value | printf "%.0f" }} records in ten minutes'
          runbook: docs/runbook.md#sidetrackdeadletterflood

      # Cases often expire as a task starts, before its first scrape, which increase() misses.
      - alert: SidetrackCasesExpired
        expr: |
          sum by (job, connector) (
            increase(sidetrack_expired_total[1h]) > 0
            or (sidetrack_expired_total > 0 unless sidetrack_expired_total offset 1h)
          )
        labels: {severity: critical}
        annotations:
          summary: "Records that {{ $labels.connector }} had set aside were deleted before they were delivered"
          runbook: docs/runbook.md#sidetrackcasesexpired

      - alert: SidetrackDeadLetters
        expr: sum by (job, connector) (sidetrack_open_cases{state="dead"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} has {{ $value }} dead letters to replay or discard"
          runbook: docs/runbook.md#sidetrackdeadletters

      # Longer than the default retry chain, behind which waiting is normal.
      - alert: SidetrackRecordsWaiting
        expr: sum by (job, connector) (sidetrack_open_cases{state="waiting"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} records of {{ $labels.connector }} wait behind older ones of their keys"
          runbook: docs/runbook.md#sidetrackrecordswaiting

      - alert: SidetrackLagHigh
        expr: sum by (job, connector) (sidetrack_lag_records) > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} is {{ $value }} records behind"
          runbook: docs/runbook.md#sidetracklaghigh

      - alert: SidetrackSinkSaturated
        expr: max by (job, connector) (rate(sidetrack_sink_time_seconds_total[5m]) unless sidetrack_holding > 0) > 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A task of {{ $labels.connector }} spends {{ $value | humanizePercentage }} of its time in the sink"
          runbook: docs/runbook.md#sidetracksinksaturated

      - alert: SidetrackRequestsPending
        expr: sum by (job, connector) (sidetrack_pending_requests) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} has not carried out {{ $value }} requests of operators"
          runbook: docs/runbook.md#sidetrackrequestspending

      - alert: SidetrackReplaysFailing
        expr: sum by (job, connector) (increase(sidetrack_replay_dead_lettered_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Records that were replayed to {{ $labels.connector }} are dead letters again"
          runbook: docs/runbook.md#sidetrackreplaysfailing

      - alert: SidetrackOldCase
        expr: max by (job, connector) (sidetrack_oldest_case_age_seconds) > 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} has had a case open for {{ $value | humanizeDuration }}"
          runbook: docs/runbook.md#sidetrackoldcase

      - alert: SidetrackCasesArchived
        expr: sum by (job, connector) (increase(sidetrack_archived_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} is at its limit on open cases, and is archiving the oldest dead letters"
          runbook: docs/runbook.md#sidetrackcasesarchived

      - alert: SidetrackNotifierFailing
        expr: sum by (job, connector) (sidetrack_notify_failing_receivers) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} cannot reach {{ $value }} of its webhooks and mailboxes"
          runbook: docs/runbook.md#sidetracknotifierfailing
