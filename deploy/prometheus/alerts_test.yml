# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'streamsal_channel_up{channel="news"}', values: "1 0 0 0" }
      - { series: 'streamsal_channel_ended{channel="news"}', values: "0 0 0 0" }
      - { series: 'streamsal_channel_up{channel="film"}', values: "1 0 0 0" }
      - { series: 'streamsal_channel_ended{channel="film"}', values: "0 1 1 1" }
      - { series: 'streamsal_dropped_frames_total{channel="news"}', values: "0+50x10" }
      - { series: 'streamsal_dropped_frames_total{channel="film"}', values: "0 50x9" }
    alert_rule_test:
      - alertname: StreamsalChannelDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, channel: news }
            exp_annotations: { summary: "news has no feed, or cannot start" }
      - alertname: StreamsalOverloaded
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: warning, channel: news }
            exp_annotations: { summary: "news sheds analysis; its machine needs more cores" }
  - interval: 1m
    input_series:
      - { series: 'streamsal_signal_seconds{channel="news",kind="black"}', values: "0 20 80" }
      - { series: 'streamsal_signal_seconds{channel="news",kind="silence"}', values: "0 20 80" }
      - { series: 'streamsal_signal_seconds{channel="film",kind="black"}', values: "0 3 0" }
      - { series: 'streamsal_signal_seconds{channel="film",kind="freeze"}', values: "0 40 100" }
    alert_rule_test:
      - alertname: StreamsalBlack
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, channel: news, kind: black }
            exp_annotations: { summary: "news is black" }
      - alertname: StreamsalSilence
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, channel: news, kind: silence }
            exp_annotations: { summary: "news is silent" }
      - alertname: StreamsalFreeze
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, channel: film, kind: freeze }
            exp_annotations: { summary: "film is frozen" }
