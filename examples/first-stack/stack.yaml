apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: shop
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    roleName: shop-worker
  resources:
    - id: vpc
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: VPC
        metadata:
          name: shop
        spec:
          cidrBlocks: [10.0.0.0/16]

    - id: subnet
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: Subnet
        metadata:
          name: shop
        spec:
          vpcID: ${vpc.status.vpcID}
          cidrBlock: 10.0.1.0/24

    - id: invoices
      template:
        apiVersion: s3.services.k8s.aws/v1alpha1
        kind: Bucket
        metadata:
          name: invoices
        spec:
          name: shop-invoices-${aws.accountID}

    - id: orders
      template:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata:
          name: orders
        spec:
          queueName: shop-orders

    - id: worker
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata:
          name: worker
        spec:
          name: ${params.roleName}
          assumeRolePolicyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole",
                            "Principal": {"Service": "ec2.amazonaws.com"}}]}
          inlinePolicies:
            work: |
              {"Version": "2012-10-17",
               "Statement": [{"Effect": "Allow", "Action": "sqs:ReceiveMessage",
                              "Resource": "${orders.status.ackResourceMetadata.arn}"},
                             {"Effect": "Allow", "Action": "s3:PutObject",
                              "Resource": "${invoices.status.ackResourceMetadata.arn}/*"}]}
  outputs:
    bucket: ${invoices.spec.name}
    role: ${worker.status.ackResourceMetadata.arn}
    subnet: ${subnet.status.subnetID}
