stackctl:
  scope: dev
  region: us-west-2
env: dev
cidr: 10.0.0.0/16
