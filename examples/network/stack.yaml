apiVersion: kro.run/v1alpha1
kind: Network
metadata:
  name: main
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  zones: [us-west-2a, us-west-2b, us-west-2c]
