# What both regions share. Give it first.
env: production
memory: 512
