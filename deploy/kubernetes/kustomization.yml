apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [app.yml, worker.yml]
images:
  # Where you pushed the image.
  - { name: sprintwright, newName: registry.example.com/sprintwright, newTag: 0.1.0 }
