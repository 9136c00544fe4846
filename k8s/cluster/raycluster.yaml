apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: labgen
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 120
    securityContext: &unprivileged
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
    resources:
      limits: {cpu: 500m, memory: 512Mi}
  headGroupSpec:
    # The head runs only the driver, so that no video can take it down.
    rayStartParams:
      num-cpus: "0"
    template:
      spec:
        securityContext: &nonRoot
          runAsNonRoot: true
          runAsUser: 1000
          runAsGroup: 1000
          fsGroup: 1000
          seccompProfile:
            type: RuntimeDefault
        containers:
          - name: ray
            image: &image labgen-ray:0.4.0
            securityContext: *unprivileged
            envFrom: &s3
              - secretRef:
                  name: labgen-s3
            resources:
              limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
    - groupName: cpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 20
      template:
        spec:
          securityContext: *nonRoot
          volumes: &volumes
            - name: models
              # Each pod fetches its own: the big clouds' default storage cannot be shared between nodes.
              emptyDir: {sizeLimit: 5Gi}
          containers:
            - name: ray
              image: *image
              securityContext: *unprivileged
              envFrom: *s3
              volumeMounts: &mounts
                - {name: models, mountPath: /models}
              resources:
                limits: {cpu: "8", memory: 32Gi}
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 4
      # Without CPUs to offer, these nodes are never started for the videos' own work.
      rayStartParams:
        num-cpus: "0"
      template:
        spec:
          securityContext: *nonRoot
          volumes: *volumes
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: ray
              image: *image
              securityContext: *unprivileged
              envFrom: *s3
              volumeMounts: *mounts
              resources:
                limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
