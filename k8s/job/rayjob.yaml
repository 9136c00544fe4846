apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: labgen-generate
spec:
  # This goes through bash: quote anything with brackets, spaces or an ampersand.
  entrypoint: >-
    python -m jobs.generate_all +dataset=folder cluster.address=auto
    dataset.root=s3://videos/clips output=s3://videos/backgrounds
  # A new attempt skips the finished videos.
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: submitter
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          resources:
            limits: {cpu: "1", memory: 1Gi}
