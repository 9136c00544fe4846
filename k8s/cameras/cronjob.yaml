apiVersion: batch/v1
kind: CronJob
metadata:
  name: labgen-cameras
spec:
  schedule: "5 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 240
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 3300
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: submitter
              image: labgen-ray:0.4.0
              command: [ray, job, submit, "--address=http://labgen-head-svc:8265", "--"]
              args:
                # Kubernetes can only end this pod. The job runs on the cluster, and so ends itself first.
                - timeout
                - --kill-after=60
                - "3000"
                - python
                - -m
                - jobs.generate_all
                - +dataset=cameras
                - dataset.root=s3://videos/recordings
                - last=2h
                - output=s3://videos/cameras
                - cluster.address=auto
              env:
                - {name: RAY_AUTH_MODE, value: token}
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef: {name: labgen, key: auth_token}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              resources:
                limits: {cpu: "1", memory: 1Gi}
