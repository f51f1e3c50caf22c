stackctl:
  scope: staging
  region: us-west-2
env: staging
cidr: 10.1.0.0/16
