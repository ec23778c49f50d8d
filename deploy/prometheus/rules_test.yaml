# promtool test rules deploy/prometheus/rules_test.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a busy, sound system with one bad request in ten raises nothing
    interval: 1m
    input_series:
      - {series: plumbline_gateway_events_total, values: 0+900x40}
      - {series: 'plumbline_gateway_request_seconds_count{route="/v1/events",code="202"}', values: 0+900x40}
      - {series: 'plumbline_gateway_request_seconds_count{route="/v1/events",code="400"}', values: 0+100x40}
      - {series: 'plumbline_gateway_request_seconds_count{route="/readyz",code="503"}', values: 0+100x40}
      - {series: plumbline_sink_write_failures_total, values: 0x10 3x30}
      - {series: 'plumbline_stage_lag{stage="detect",instance="a"}', values: 300x40}
      - {series: 'plumbline_stage_age_seconds{stage="detect",instance="a"}', values: 400x40}
      - {series: 'plumbline_stage_age_seconds{stage="detect",instance="b"}', values: 400x40}
      - {series: 'plumbline_stage_retries_total{stage="detect",instance="b"}', values: 0x40}
      - {series: 'plumbline_stage_dead_letters_total{stage="detect"}', values: 2x40}
      - {series: 'plumbline_topic_lag{topic="plumbline.results",group="sink"}', values: 5x40}
      - {series: 'plumbline_topic_age_seconds{topic="plumbline.results",group="sink"}', values: 1x40}
      - {series: 'plumbline_worker_skipped_total{reason="sampled_out"}', values: 0+100x40}
      - {series: 'plumbline_worker_results_total{verdict="supported"}', values: 0+800x40}
      - {series: 'plumbline_worker_results_total{verdict="error"}', values: 0+1x40}
      - {series: 'plumbline_alerter_acting{instance="a"}', values: 1x20 0x20}
      - {series: 'plumbline_alerter_acting{instance="b"}', values: 0x21 1x20}
      - {series: 'plumbline_alerter_send_failures_total{receiver="chat"}', values: 0x10 3x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 40m, exp_samples: []}

  - name: services that are gone
    interval: 1m
    input_series:
      - {series: plumbline_gateway_events_total, values: 0x4 stale}
      - {series: plumbline_sink_write_failures_total, values: 0x4 stale}
      - {series: 'plumbline_stage_lag{namespace="a",stage="detect"}', values: 7x20}
      - {series: 'plumbline_stage_lag{namespace="a",stage="recheck"}', values: 0x20}
      - {series: 'plumbline_stage_retries_total{namespace="b",stage="detect"}', values: 0x20}
    alert_rule_test:
      - {alertname: PlumblineNoGateway, eval_time: 9m, exp_alerts: []}
      - alertname: PlumblineNoGateway
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No gateway is running, or none has reached the bus."}
      - alertname: PlumblineNoSink
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No sink is running, or none has reached the bus and the store."}
      - alertname: PlumblineNoWorker
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: a, stage: detect}
            exp_annotations: {summary: "Records wait for detect, and no worker runs it."}

  - name: a process that is cut off from the bus hides no backlog
    interval: 1m
    input_series:
      - {series: 'plumbline_topic_lag{topic="plumbline.results",group="sink",instance="a"}', values: NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'plumbline_topic_lag{topic="plumbline.results",group="sink",instance="b"}', values: 9x6}
      - {series: 'plumbline_stage_age_seconds{stage="detect",instance="a"}', values: NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'plumbline_stage_age_seconds{stage="detect",instance="b"}', values: 900x6}
      - {series: 'plumbline_topic_age_seconds{topic="plumbline.results",group="sink",instance="b"}', values: 90000x6}
    alert_rule_test:
      - alertname: PlumblineBusAway
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: The bus does not answer a.}
      - alertname: PlumblineStageBehind
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, stage: detect}
            exp_annotations: {summary: A record has waited 15m 0s for detect.}
      - alertname: PlumblineTopicBehind
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, topic: plumbline.results, group: sink}
            exp_annotations: {summary: A message of plumbline.results has waited 1d 1h 0m 0s for sink.}
      - alertname: PlumblineBacklogADayOld
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The backlog is over a day old. Kafka deletes messages at their retention, read or not."}

  - name: the first loss counts, a later one too, and neither for ever
    interval: 1m
    input_series:
      - {series: 'plumbline_bus_lost_messages_total{topic="plumbline.responses",group="worker"}', values: _x10 40x99 50x20}
    alert_rule_test:
      - alertname: PlumblineMessagesLost
        eval_time: 10m
        exp_alerts: &lost
          - exp_labels: {severity: critical, topic: plumbline.responses, group: worker}
            exp_annotations: {summary: Kafka deleted messages of plumbline.responses before worker had read them.}
      - {alertname: PlumblineMessagesLost, eval_time: 90m, exp_alerts: []}
      - {alertname: PlumblineMessagesLost, eval_time: 115m, exp_alerts: *lost}

  - name: work that fails, or is turned away
    interval: 1m
    input_series:
      - {series: plumbline_sink_write_failures_total, values: 0+2x15}
      - {series: 'plumbline_gateway_request_seconds_count{route="/v1/events",code="202"}', values: 0+80x15}
      - {series: 'plumbline_gateway_request_seconds_count{route="/v1/events",code="429"}', values: 0+10x15}
      - {series: 'plumbline_gateway_request_seconds_count{route="/v1/events",code="503"}', values: 0+10x15}
      - {series: 'plumbline_worker_skipped_total{reason="shed"}', values: 0+5x15}
      - {series: 'plumbline_stage_dead_letters_total{stage="sentencize"}', values: 0x4 1x10}
      - {series: 'plumbline_worker_results_total{verdict="supported"}', values: 0+95x15}
      - {series: 'plumbline_worker_results_total{verdict="error"}', values: 0+5x15}
    alert_rule_test:
      - alertname: PlumblineStoreAway
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Writes to ClickHouse fail, so results wait on the bus."}
      - alertname: PlumblineEventsRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: The gateway turns away 20% of the requests that bring events.}
      - alertname: PlumblineShedding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Events wait longer than max_lag, and go unchecked."}
      - alertname: PlumblineDeadLetters
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, stage: sentencize}
            exp_annotations: {summary: The stage sentencize gave up on messages. See "plumbline dead list".}
      - alertname: PlumblineChecksFail
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The verdict of 5% of the events is "error".}

  - name: an alerter that stands by alone, and a receiver that fails
    interval: 1m
    input_series:
      - {series: plumbline_alerter_acting, values: 0x30}
      - {series: 'plumbline_alerter_send_failures_total{receiver="chat"}', values: 0+1x30}
    alert_rule_test:
      - alertname: PlumblineNoAlerter
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No alerter acts, so its rules are not being checked."}
      - alertname: PlumblineNoticesFail
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, receiver: chat}
            exp_annotations: {summary: The receiver chat does not take the alerter's notices.}
