# Writes results to ClickHouse.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: plumbline-sink
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: sink}
  template:
    metadata:
      labels: {app.kubernetes.io/component: sink}
    spec:
      containers:
        - name: plumbline
          args: [serve, sink]
          env:
            - {name: GOMEMLIMIT, value: 800MiB}
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: plumbline-sink
spec:
  maxUnavailable: 1
  # No pod is ready while the bus is away, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: sink}
