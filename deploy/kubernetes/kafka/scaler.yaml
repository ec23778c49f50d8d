# One replica for each 200 waiting records, which is about half a minute of its work.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: plumbline-detect
spec:
  scaleTargetRef:
    name: plumbline-detect
  minReplicaCount: 1
  maxReplicaCount: 12 # At most the partitions of a topic, which are 12 unless the bus's URL says otherwise.
  triggers:
    - type: kafka
      authenticationRef: {name: plumbline-kafka}
      metadata:
        bootstrapServers: kafka.kafka.svc:9093
        tls: enable
        sasl: scram_sha512
        topic: plumbline.detect-then-correct.detect
        consumerGroup: plumbline.detect-then-correct.detect.worker
        offsetResetPolicy: earliest
        lagThreshold: "200"
    - type: kafka
      authenticationRef: {name: plumbline-kafka}
      metadata:
        bootstrapServers: kafka.kafka.svc:9093
        tls: enable
        sasl: scram_sha512
        topic: plumbline.detect-then-correct.recheck
        consumerGroup: plumbline.detect-then-correct.recheck.worker
        offsetResetPolicy: earliest
        lagThreshold: "200"
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: plumbline-kafka
spec:
  secretTargetRef:
    - {parameter: username, name: plumbline, key: kafka-user}
    - {parameter: password, name: plumbline, key: kafka-password}
    - {parameter: ca, name: plumbline, key: kafka-ca.pem}
