# The stages that need no model. These workers also read your own topic, sample and shed.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: plumbline-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: plumbline
          args: [serve, worker, --stage=sentencize, --stage=correct]
          env:
            - {name: GOMEMLIMIT, value: 2560MiB}
          # The limit holds one answer of 8 MB.
          resources:
            requests: {cpu: "2", memory: 256Mi}
            limits: {memory: 3Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: plumbline-worker
spec:
  maxUnavailable: 1
  # No pod is ready while the bus is away, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
