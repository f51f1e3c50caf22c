apiVersion: stackctl.dev/v1alpha1
kind: StackPolicy
metadata:
  name: private-clusters
spec:
  rules:
    - match: {kinds: [Cluster], actions: [create, adopt, update, replace]}
      require: object.spec.resourcesVPCConfig.endpointPublicAccess == false
      message: EKS endpoints must be private
