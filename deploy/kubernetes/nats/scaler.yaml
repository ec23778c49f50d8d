# One replica for each 200 waiting records, which is about half a minute of its work.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: plumbline-detect
spec:
  scaleTargetRef:
    name: plumbline-detect
  minReplicaCount: 1
  maxReplicaCount: 12
  triggers:
    - type: nats-jetstream
      metadata: &stream
        # In a cluster, KEDA must reach this port on every server, so name a headless Service.
        natsServerMonitoringEndpoint: nats-headless.nats.svc:8222
        account: $G
        stream: plumbline~detect-then-correct~detect
        consumer: worker
        lagThreshold: "200"
    - type: nats-jetstream
      metadata:
        <<: *stream
        stream: plumbline~detect-then-correct~recheck
