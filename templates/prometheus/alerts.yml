# Example rules for the metrics of `ivol audit`, `status` and `capacity`. The amounts and times are yours to change:
# they suit an audit each day, and the other two every few minutes.
groups:
  - name: ivol-audit
    rules:
      - alert: IvolIdleStorageCost
        expr: sum by (account, owner) (ivol_audit_idle_monthly_usd{scope=""}) > 100
        for: 3d
        labels: { severity: info }
        annotations:
          summary: '{{ or $labels.owner "No owner" }} in {{ $labels.account }}: {{ printf "%.0f" $value }} USD a month for idle storage.'
      - alert: IvolVolumeMissing
        expr: ivol_audit_missing_volumes > 0 or ivol_audit_dangling_persistent_volumes > 0
        labels: { severity: critical }
        annotations:
          summary: A volume that should exist is gone. `ivol audit` names it.
      - alert: IvolAccountNotAudited
        expr: ivol_audit_account_partial == 1
        for: 1d
        labels: { severity: warning }
        annotations:
          summary: The account {{ $labels.account }} was not read whole, so its costs are too low.
      - alert: IvolAuditStale
        expr: time() - ivol_audit_timestamp_seconds > 2 * 86400 or absent(ivol_audit_timestamp_seconds)
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: No audit has ended for two days.

  - name: ivol-status
    rules:
      - alert: IvolDisksNotReady
        expr: ivol_status_instances{state=~"failed|stuck"} > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: An instance of {{ $labels.group }} in {{ $labels.cluster }} is {{ $labels.state }}. `ivol status` says why.
      - alert: IvolVolumeFilling
        expr: ivol_status_volume_used_ratio >= 0.9
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.device }} of {{ $labels.group }} in {{ $labels.cluster }} is {{ $value | humanizePercentage }} full.'
      - alert: IvolVolumeFailing
        expr: ivol_status_volume_read_only == 1 or ivol_status_volume_impaired == 1
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.device }} of {{ $labels.group }} in {{ $labels.cluster }} is read-only or impaired.'
      - alert: IvolKeyUnusable
        expr: ivol_status_volume_key_unusable == 1
        labels: { severity: critical }
        annotations:
          summary: A KMS key of {{ $labels.group }} in {{ $labels.cluster }} can't be used, so the next instance won't get its volumes.
      - alert: IvolBackupFailing
        expr: ivol_status_backup_failing > 0
        for: 1h
        labels: { severity: critical }
        annotations:
          summary: A backup of {{ $labels.group }} in {{ $labels.cluster }}, or its copy, is overdue or can't be used, or no policy will take another.
      # A run that can't start writes no metrics, and leaves the last ones standing.
      - alert: IvolStatusStale
        expr: time() - ivol_status_timestamp_seconds > 3600
        labels: { severity: warning }
        annotations:
          summary: No status of {{ $labels.cluster }} has been read for an hour, so its other alerts can't fire.

  - name: ivol-capacity
    rules:
      - alert: IvolPoolOverCommitted
        expr: ivol_capacity_pool_available_bytes < 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Kubernetes has promised more than the pool {{ $labels.pool }} can hold.

  - name: ivol-runs
    rules:
      - alert: IvolRunPartial
        expr: ivol_audit_partial == 1 or ivol_status_partial == 1 or ivol_capacity_partial == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A run of ivol could not read everything, so the other alerts may miss something.
