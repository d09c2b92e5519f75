# For "promtool test rules". Each case lists all the alerts that fire, so it also shows that the others do not.
rule_files: [../../../../examples/alerts.yml]
tests:
  - name: an election
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x20}
      - {series: 'up{job="scoria",instance="b"}', values: 1x20}
      - {series: 'up{job="scoria",instance="c"}', values: 1x20}
      - {series: 'scoria_leading{instance="a"}', values: 1x4 0x15}
      - {series: 'scoria_leading{instance="b"}', values: 0x5 1x14}
      - {series: 'scoria_leading{instance="c"}', values: 0x20}
    promql_expr_test:
      - expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 6m
        exp_samples: []
  - name: one master of three is down
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x20}
      - {series: 'up{job="scoria",instance="b"}', values: 1x20}
      - {series: 'up{job="scoria",instance="c"}', values: 0x20}
      - {series: 'scoria_leading{instance="a"}', values: 1x20}
      - {series: 'scoria_leading{instance="b"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ScoriaMasterMissing"}', value: 1}
  - name: the leader and another are down
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x4 0x15}
      - {series: 'up{job="scoria",instance="b"}', values: 1x20}
      - {series: 'up{job="scoria",instance="c"}', values: 1x4 0x15}
      - {series: 'scoria_leading{instance="a"}', values: 1x4 stale}
      - {series: 'scoria_leading{instance="b"}', values: 0x20}
      - {series: 'scoria_leading{instance="c"}', values: 0x4 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="ScoriaNoLeader"}', value: 1}
  - name: all answer, and none reaches another
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x20}
      - {series: 'up{job="scoria",instance="b"}', values: 1x20}
      - {series: 'up{job="scoria",instance="c"}', values: 1x20}
      - {series: 'scoria_leading{instance="a"}', values: 0x20}
      - {series: 'scoria_leading{instance="b"}', values: 0x20}
      - {series: 'scoria_leading{instance="c"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ScoriaNoLeader"}', value: 1}
  - name: all are down
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 0x20}
      - {series: 'up{job="scoria",instance="b"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ScoriaMasterDown"}', value: 1}
  - name: none is scraped any more
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x4 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ScoriaMasterDown"}', value: 1}
  - name: a busy cluster in good health
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x300}
      - {series: 'scoria_leading{instance="a"}', values: 1x300}
      - {series: 'scoria_hosts{state="unavailable"}', values: 0x300}
      - {series: 'scoria_slots', values: 100x300}
      - {series: 'scoria_slots_used', values: 90x300}
      - {series: 'scoria_waiting_jobs{reason="no_room"}', values: 5x300}
      - {series: 'scoria_waiting_jobs{reason="never_fits"}', values: 0x300}
      - {series: 'scoria_resource_capacity{resource="vcs"}', values: 4x300}
      - {series: 'scoria_resource_used{resource="vcs"}', values: 3x300}
      - {series: 'scoria_resource_waiting_jobs{resource="vcs"}', values: 1x300}
      - {series: 'scoria_pool_slots{pool="p",state="desired"}', values: 8x300}
      - {series: 'scoria_pool_slots{pool="p",state="in_service"}', values: 8x300}
      - {series: 'scoria_placements_total{pool="p"}', values: 0+60x300}
      - {series: 'scoria_failed_runs_total{pool="p"}', values: 0+10x300}
      - {series: 'scoria_round_sync_seconds_bucket{le="0.1"}', values: 0+100x300}
      - {series: 'scoria_round_sync_seconds_bucket{le="1"}', values: 0+100x300}
      - {series: 'scoria_round_sync_seconds_bucket{le="+Inf"}', values: 0+100x300}
    promql_expr_test:
      - expr: *firing
        eval_time: 290m
        exp_samples: []
  - name: a cluster with every trouble
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x300}
      - {series: 'scoria_leading{instance="a"}', values: 1x300}
      - {series: 'scoria_hosts{state="unavailable"}', values: 2x300}
      - {series: 'scoria_slots', values: 100x300}
      - {series: 'scoria_slots_used', values: 10x300}
      - {series: 'scoria_waiting_jobs{reason="no_room"}', values: 5x300}
      - {series: 'scoria_waiting_jobs{reason="never_fits"}', values: 1x300}
      - {series: 'scoria_resource_capacity{resource="vcs"}', values: 4x300}
      - {series: 'scoria_resource_used{resource="vcs"}', values: 4x300}
      - {series: 'scoria_resource_waiting_jobs{resource="vcs"}', values: 1x300}
      - {series: 'scoria_pool_slots{pool="p",state="desired"}', values: 8x300}
      - {series: 'scoria_pool_slots{pool="p",state="in_service"}', values: 4x300}
      - {series: 'scoria_placements_total{pool="p"}', values: 0+60x300}
      - {series: 'scoria_failed_runs_total{pool="p"}', values: 0+50x300}
      - {series: 'scoria_round_sync_seconds_bucket{le="0.1"}', values: 0+10x300}
      - {series: 'scoria_round_sync_seconds_bucket{le="1"}', values: 0+100x300}
      - {series: 'scoria_round_sync_seconds_bucket{le="+Inf"}', values: 0+100x300}
    promql_expr_test:
      - expr: *firing
        eval_time: 290m
        exp_samples:
          - {labels: '{alertname="ScoriaHostsUnavailable"}', value: 1}
          - {labels: '{alertname="ScoriaIdleWhileJobsWait"}', value: 1}
          - {labels: '{alertname="ScoriaJobsNeverFit"}', value: 1}
          - {labels: '{alertname="ScoriaResourceExhausted"}', value: 1}
          - {labels: '{alertname="ScoriaPoolShort"}', value: 1}
          - {labels: '{alertname="ScoriaRunsFailing"}', value: 1}
          - {labels: '{alertname="ScoriaSlowDisk"}', value: 1}
