# The services, with no bus. An overlay adds the ConfigMap "plumbline" and the scaler of plumbline-detect.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gateway.yaml
  - worker.yaml
  - detect.yaml
  - sink.yaml
  - dashboard.yaml
  - alerter.yaml
  - shadow.yaml
configMapGenerator:
  - name: alerts
    files: [alerts.yaml]
labels:
  - pairs:
      app.kubernetes.io/name: plumbline
    includeSelectors: true
patches:
  - path: pod.yaml
    target:
      kind: Deployment
