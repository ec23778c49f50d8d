# The files are keys of the Secret "plumbline". scaler.yaml and the workers' --stage flags follow the pipeline.
pipeline: detect-then-correct
bus: kafka://plumbline@kafka.kafka.svc:9093?sasl=scram-sha-512&password_file=/run/secrets/plumbline/kafka-password&tls_ca=/run/secrets/plumbline/kafka-ca.pem
clickhouse: http://plumbline@clickhouse.clickhouse.svc:8123/plumbline?password_file=/run/secrets/plumbline/clickhouse-password
retention: 90d
