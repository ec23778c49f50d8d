# Checks a sample of a topic that you already have. The worker stops while that topic does not exist.
pipeline: quick.pipeline.yaml
retention: 30d
input:
  topic: chat.answers
  mapping: chat.mapping.yaml
sampling:
  rate: 10%
  apps:
    billing-bot: 100%
max_lag: 10m
