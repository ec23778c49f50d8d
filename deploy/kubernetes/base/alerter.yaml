# One replica acts, and the other takes over if it dies.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: plumbline-alerter
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: alerter}
  template:
    metadata:
      labels: {app.kubernetes.io/component: alerter}
    spec:
      containers:
        - name: plumbline
          args: [serve, alerter]
          env:
            - {name: PLUMBLINE_ALERTS, value: /etc/plumbline-alerts/alerts.yaml}
            - {name: GOMEMLIMIT, value: 200MiB}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          volumeMounts:
            - {name: alerts, mountPath: /etc/plumbline-alerts, readOnly: true}
      volumes:
        - name: alerts
          configMap: {name: alerts}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: plumbline-alerter
spec:
  maxUnavailable: 1
  # No pod is ready while the bus is away, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: alerter}
