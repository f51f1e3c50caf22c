# You build the image with `make image`, and push it to a registry of your own.
image: stackctl:0.1.0
# More than one only shortens a takeover: one of them is the leader.
replicas: 1
# More flags for `stackctl controller`, such as --as-kro or --data-loss=refuse.
args: []
# For the controller's own AWS credentials, such as eks.amazonaws.com/role-arn.
serviceAccountAnnotations: {}
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
# The API groups of your definitions, for the roles stackctl-instances-edit and -view.
instanceGroups: [kro.run]
# Namespaces in which these subjects may manage instances, as in
#   shop: [{kind: Group, name: shop-team}]
tenants: {}
