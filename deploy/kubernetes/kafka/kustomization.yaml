apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: plumbline
resources:
  - ../base
  - scaler.yaml
images:
  - name: plumbline
    newName: registry.example.com/plumbline
    newTag: "1"
# Its name gets a hash of its files, so a change restarts the pods.
configMapGenerator:
  - name: plumbline
    files: [plumbline.yaml]
