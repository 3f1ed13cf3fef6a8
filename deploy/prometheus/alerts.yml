groups:
  - name: streamsal
    rules:
      - alert: StreamsalDown
        expr: up{job="streamsal"} == 0 or absent(up{job="streamsal"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: streamsal serve does not answer
      - alert: StreamsalChannelDown
        expr: streamsal_channel_up == 0 and streamsal_channel_ended == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.channel }} has no feed, or cannot start"
      - alert: StreamsalBlack
        expr: streamsal_signal_seconds{kind="black"} > 15
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.channel }} is black"
      - alert: StreamsalSilence
        expr: streamsal_signal_seconds{kind="silence"} > 15
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.channel }} is silent"
      - alert: StreamsalFreeze
        expr: streamsal_signal_seconds{kind="freeze"} > 30
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.channel }} is frozen"
      - alert: StreamsalJournalFailing
        expr: streamsal_journal_failing == 1
        labels: { severity: critical }
        annotations:
          summary: the journal cannot be written; events are published but not kept
      - alert: StreamsalChannelRestarting
        expr: increase(streamsal_restarts_total[10m]) > 2
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.channel }} keeps failing; its log names the cause"
      - alert: StreamsalFeedUnsteady
        expr: increase(streamsal_reconnections_total[10m]) > 5
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.channel }} keeps losing its feed"
      - alert: StreamsalOverloaded
        expr: rate(streamsal_dropped_frames_total[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.channel }} sheds analysis; its machine needs more cores"
      - alert: StreamsalLate
        expr: avg_over_time(streamsal_delay_seconds[1m]) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.channel }} decides over a second after its frames arrive"
