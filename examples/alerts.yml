# Alert rules for Prometheus. Name this file under rule_files, and scrape every master in the job "scoria".
groups:
  - name: scoria
    rules:
      - alert: ScoriaMasterDown
        expr: absent(up{job="scoria"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No master answers. Running jobs go on, but none start."}
      - alert: ScoriaNoLeader
        expr: max(scoria_leading) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No master leads, which takes a majority of them. No job starts; see scoria members."}
      - alert: ScoriaMasterMissing
        expr: up{job="scoria"} == 0 and on() max(up{job="scoria"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The master at {{ $labels.instance }} does not answer, so the majority is at risk."}
      - alert: ScoriaHostsUnavailable
        expr: scoria_hosts{state="unavailable"} > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} hosts are unavailable; see bhosts."}
      - alert: ScoriaIdleWhileJobsWait
        expr: scoria_slots_used < 0.5 * scoria_slots and on() sum(scoria_waiting_jobs{reason="no_room"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Half the slots are idle while jobs wait for room; see bjobs -p -u all."}
      - alert: ScoriaJobsNeverFit
        expr: sum(scoria_waiting_jobs{reason="never_fits"}) > 0
        for: 1h
        labels: {severity: info}
        annotations: {summary: "{{ $value }} jobs ask for more than any host or pool has."}
      - alert: ScoriaResourceExhausted
        expr: scoria_resource_used >= scoria_resource_capacity and scoria_resource_waiting_jobs > 0
        for: 4h
        labels: {severity: info}
        annotations: {summary: "Jobs have waited for {{ $labels.resource }} for four hours."}
      - alert: ScoriaPoolShort
        expr: scoria_pool_slots{state="in_service"} < ignoring(state) scoria_pool_slots{state="desired"}
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Pool {{ $labels.pool }} has less than it wants; see scoria pool list."}
      - alert: ScoriaRunsFailing
        expr: rate(scoria_failed_runs_total[15m]) > 0.5 * rate(scoria_placements_total[15m]) and rate(scoria_failed_runs_total[15m]) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Most runs fail on the hosts of {{ or $labels.pool \"no pool\" }}."}
      - alert: ScoriaSlowDisk
        expr: histogram_quantile(0.99, rate(scoria_round_sync_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The master's log takes {{ $value | humanizeDuration }} to sync, and every command waits for that."}
