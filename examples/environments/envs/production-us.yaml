stackctl:
  scope: production-us
  region: us-west-2
cidr: 10.2.0.0/16
