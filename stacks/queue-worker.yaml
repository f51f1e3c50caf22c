apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: queueworker.stackctl.dev
spec:
  schema:
    apiVersion: v1alpha1
    kind: QueueWorker
    spec:
      image: 'string | required=true description="It finds the queue in QUEUE_URL"'
      clusterName: 'string | required=true description="The name in EKS of the cluster that it runs in"'
      replicas: integer | default=2 minimum=0
      timeoutSeconds: 'integer | default=60 minimum=1 maximum=43200 description="How long a message may take"'
      attempts: 'integer | default=5 minimum=1 maximum=1000 description="Before a message is set aside"'
      cpu: string | default="100m"
      memory: string | default="256Mi"
      env: map[string]string | default={}
      policyARNs: '[]string | default=[] description="IAM policies for whatever else it does"'
    status:
      queueURL: ${queue.status.queueURL}
      queueARN: ${queue.status.queueARN}
      deadLetterQueueURL: ${deadLetters.status.queueURL}
      roleARN: ${role.status.ackResourceMetadata.arn}

  resources:
    - id: deadLetters
      template:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata:
          name: ${schema.metadata.name}-dead
        spec:
          queueName: ${schema.metadata.name}-dead
          messageRetentionPeriod: "1209600" # 14 days, the most that SQS allows
          sqsManagedSSEEnabled: "true"

    - id: queue
      template:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata:
          name: ${schema.metadata.name}
        spec:
          queueName: ${schema.metadata.name}
          visibilityTimeout: ${string(schema.spec.timeoutSeconds)}
          receiveMessageWaitTimeSeconds: "20"
          sqsManagedSSEEnabled: "true"
          redrivePolicy: >-
            {"deadLetterTargetArn": "${deadLetters.status.queueARN}",
             "maxReceiveCount": ${string(schema.spec.attempts)}}

    - id: role
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata:
          name: ${schema.metadata.name}-worker
        spec:
          name: ${schema.metadata.name}-worker
          assumeRolePolicyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Principal": {"Service": "pods.eks.amazonaws.com"},
                            "Action": ["sts:AssumeRole", "sts:TagSession"],
                            "Condition": {"StringEquals": {
                              "aws:RequestTag/eks-cluster-name": "${schema.spec.clusterName}",
                              "aws:RequestTag/kubernetes-namespace": "${schema.metadata.namespace}",
                              "aws:RequestTag/kubernetes-service-account": "${schema.metadata.name}"}}}]}
          policies: ${schema.spec.policyARNs}
          inlinePolicies:
            consume: |
              {"Version": "2012-10-17",
               "Statement": [{"Effect": "Allow", "Resource": "${queue.status.queueARN}",
                              "Action": ["sqs:ReceiveMessage", "sqs:DeleteMessage",
                                         "sqs:ChangeMessageVisibility", "sqs:GetQueueAttributes"]}]}

    - id: account
      template:
        apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: ${schema.metadata.name}
        automountServiceAccountToken: false

    - id: identity
      template:
        apiVersion: eks.services.k8s.aws/v1alpha1
        kind: PodIdentityAssociation
        metadata:
          name: ${schema.metadata.name}
        spec:
          clusterName: ${schema.spec.clusterName}
          namespace: ${schema.metadata.namespace}
          serviceAccount: ${account.metadata.name}
          roleARN: ${role.status.ackResourceMetadata.arn}

    - id: worker
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: ${schema.metadata.name}
        spec:
          replicas: ${schema.spec.replicas}
          selector:
            matchLabels:
              app.kubernetes.io/name: ${schema.metadata.name}
          template:
            metadata:
              labels:
                app.kubernetes.io/name: ${schema.metadata.name}
            spec:
              # A pod gets its role only if the association is there when it starts.
              serviceAccountName: ${identity.spec.serviceAccount}
              terminationGracePeriodSeconds: ${schema.spec.timeoutSeconds}
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              containers:
                - name: worker
                  image: ${schema.spec.image}
                  env: >-
                    ${[{'name': 'QUEUE_URL', 'value': queue.status.queueURL},
                       {'name': 'AWS_REGION', 'value': queue.status.ackResourceMetadata.region}] +
                      schema.spec.env.map(name, name).sort()
                        .map(name, {'name': name, 'value': schema.spec.env[name]})}
                  resources:
                    requests:
                      cpu: ${schema.spec.cpu}
                      memory: ${schema.spec.memory}
                    limits:
                      memory: ${schema.spec.memory}
                  securityContext:
                    allowPrivilegeEscalation: false
                    capabilities:
                      drop: [ALL]
