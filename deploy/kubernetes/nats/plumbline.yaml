# The files are keys of the Secret "plumbline". scaler.yaml and the workers' --stage flags follow the pipeline.
pipeline: detect-then-correct
bus: nats://plumbline@nats.nats.svc:4222?password_file=/run/secrets/plumbline/nats-password
clickhouse: http://plumbline@clickhouse.clickhouse.svc:8123/plumbline?password_file=/run/secrets/plumbline/clickhouse-password
retention: 90d
