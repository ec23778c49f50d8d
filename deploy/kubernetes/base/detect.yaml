# The stages that run the model. KEDA sets the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: plumbline-detect
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: detect}
  template:
    metadata:
      labels: {app.kubernetes.io/component: detect}
    spec:
      containers:
        - name: plumbline
          args: [serve, worker, --stage=detect, --stage=recheck]
          # The model lies outside Go's heap, and a trial process loads a second copy.
          env:
            - {name: GOMEMLIMIT, value: 2560MiB}
          # The CPU limit sets the model's threads and the worker's concurrency.
          resources:
            requests: {cpu: "4", memory: 1Gi}
            limits: {cpu: "4", memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: plumbline-detect
spec:
  maxUnavailable: 1
  # No pod is ready while the bus is away, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: detect}
