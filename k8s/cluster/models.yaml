apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: labgen-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
