apiVersion: kro.run/v1alpha1
kind: QueueWorker
metadata:
  name: thumbnails
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  image: example.com/thumbnails:1.4.2
  clusterName: platform
  timeoutSeconds: 120
  env:
    SIZE: "256"
