apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../cluster
  - rayjob.yaml

# The job gets a cluster of its own, like the standing one, which is then left out.
replacements:
  - source: {kind: RayCluster, fieldPath: spec}
    targets:
      - select: {kind: RayJob}
        fieldPaths: [spec.rayClusterSpec]
        options: {create: true}
  - source: {kind: RayCluster, fieldPath: spec.headGroupSpec.template.spec.containers.0.image}
    targets:
      - select: {kind: RayJob}
        fieldPaths: [spec.submitterPodTemplate.spec.containers.0.image]
        options: {create: true}
patches:
  - target: {kind: RayCluster}
    patch: |-
      - op: add
        path: /metadata/annotations
        value: {config.kubernetes.io/local-config: "true"}
