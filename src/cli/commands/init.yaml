apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: "hello"
  annotations:
    stackctl.dev/data-loss: refuse # an edit that would destroy data needs --allow-data-loss
spec:
  params:
    env: dev # for a second copy, apply with --scope prod --set env=prod
  resources:
    - id: files
      template:
        apiVersion: s3.services.k8s.aws/v1alpha1
        kind: Bucket # stackctl explain Bucket lists its fields
        metadata:
          name: files
        spec:
          name: hello-${params.env}-${aws.accountID}
    - id: jobs
      template:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata:
          name: jobs
        spec:
          queueName: hello-${params.env}-jobs
          tags:
            # Reading another node makes this one wait for it.
            bucket: ${files.status.ackResourceMetadata.arn}
  outputs:
    bucket: ${files.spec.name}
    queueURL: ${jobs.status.queueURL}
