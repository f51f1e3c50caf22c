# One product. The files in envs/ make it development, staging and production.
apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: orders
  annotations:
    stackctl.dev/on-failure: rollback
    stackctl.dev/data-loss: refuse
spec:
  params:
    env: dev
    cidr: 10.0.0.0/16
    memory: 128
  resources:
    - id: vpc
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: VPC
        metadata: {name: orders}
        spec:
          cidrBlocks: ["${params.cidr}"]

    - id: subnets
      forEach:
        - zone: ${["a", "b"]}
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: Subnet
        metadata:
          name: private-${zone}
        spec:
          vpcID: ${vpc.status.vpcID}
          availabilityZone: ${aws.region}${zone}
          cidrBlock: ${string(cidr(params.cidr).subnet(24, ["a", "b"].indexOf(zone)))}

    - id: queue
      template:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata: {name: orders}
        spec:
          queueName: orders-${params.env}

    - id: role
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata: {name: worker}
        spec:
          # A role is global, so its name has the region too.
          name: orders-${params.env}-${aws.region}
          assumeRolePolicyDocument: ${file.text("policies/trust.json")}
          inlinePolicies:
            queue:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: [sqs:SendMessage]
                  Resource: ${queue.status.ackResourceMetadata.arn}

    - id: worker
      template:
        apiVersion: lambda.services.k8s.aws/v1alpha1
        kind: Function
        metadata: {name: worker}
        spec:
          name: orders-${params.env}
          role: ${role.status.ackResourceMetadata.arn}
          runtime: python3.12
          handler: worker.handle
          memorySize: ${params.memory}
          code:
            zipFile: ${file.zip("worker")}
          environment:
            variables:
              QUEUE_URL: ${queue.status.queueURL}
  outputs:
    queueURL: ${queue.status.queueURL}
