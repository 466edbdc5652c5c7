# Rules for the Prometheus JMX exporter on each Connect worker. See docs/monitoring.md.
# To merge them into your own file, put them before any rule that matches everything.
includeObjectNames:
  - "io.sidetrack:*"
  - "kafka.connect:type=connector-task-metrics,*"
rules:
  - pattern: 'io.sidetrack<type=task-metrics, connector="?(.+?)"?, task=(\d+)><>sink-time-ms-total:'
    name: sidetrack_sink_time_seconds_total
    type: COUNTER
    valueFactor: 0.001
    labels: {connector: $1, task: $2}
  - pattern: 'io.sidetrack<type=task-metrics, connector="?(.+?)"?, task=(\d+)><>([a-z-]+)-total:'
    name: sidetrack_$3_total
    type: COUNTER
    labels: {connector: $1, task: $2}
  - pattern: 'io.sidetrack<type=task-metrics, connector="?(.+?)"?, task=(\d+)><>([a-z]+)-cases:'
    name: sidetrack_open_cases
    help: Records that are set aside, by state
    type: GAUGE
    labels: {connector: $1, task: $2, state: $3}
  - pattern: 'io.sidetrack<type=task-metrics, connector="?(.+?)"?, task=(\d+)><>([a-z-]+)-ms:'
    name: sidetrack_$3_seconds
    type: GAUGE
    valueFactor: 0.001
    labels: {connector: $1, task: $2}
  - pattern: 'io.sidetrack<type=task-metrics, connector="?(.+?)"?, task=(\d+)><>(holding|lag-records|pending-requests):'
    name: sidetrack_$3
    type: GAUGE
    labels: {connector: $1, task: $2}
  - pattern: 'io.sidetrack<type=format-metrics, connector="?(.+?)"?, task=(\d+)><>(.+)-read-total:'
    name: sidetrack_format_read_total
    help: Keys and values decoded, by format
    type: COUNTER
    labels: {connector: $1, task: $2, format: $3}
  - pattern: 'io.sidetrack<type=notify-metrics, connector="?(.+?)"?, task=(\d+)><>sent-total:'
    name: sidetrack_notify_sent_total
    type: COUNTER
    labels: {connector: $1, task: $2}
  - pattern: 'io.sidetrack<type=notify-metrics, connector="?(.+?)"?, task=(\d+)><>failing-receivers:'
    name: sidetrack_notify_failing_receivers
    type: GAUGE
    labels: {connector: $1, task: $2}

  # A failed task takes its own metrics with it, so only Connect can tell of it.
  - pattern: 'kafka.connect<type=connector-task-metrics, connector="?(.+?)"?, task=(\d+)><>status: ([a-z]+)'
    name: kafka_connect_connector_task_status
    help: 1 for the state that a task is in
    type: GAUGE
    value: 1
    labels: {connector: $1, task: $2, status: $3}
