---
# default/site: assets
apiVersion: s3.services.k8s.aws/v1alpha1
kind: Bucket
metadata:
  name: assets
  namespace: default
spec:
  name: site-prod-${aws.accountID}
---
# default/site: jobs
apiVersion: sqs.services.k8s.aws/v1alpha1
kind: Queue
metadata:
  name: jobs
  namespace: default
spec:
  queueName: jobs
  tags:
    bucket: ${assets.status.ackResourceMetadata.arn}
---
# default/site: config
apiVersion: example.com/v1
kind: Settings
metadata:
  name: config
  namespace: default
spec:
  queue: ${jobs.status.queueURL}
  token: (sensitive)
