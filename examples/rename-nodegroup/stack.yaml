apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: platform
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    groupName: small
    instanceType: t3.medium
  resources:
    - id: vpc
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: VPC
        metadata:
          name: platform
        spec:
          cidrBlocks: [10.0.0.0/16]
          enableDNSHostnames: true

    - id: subnets
      forEach:
        - index: ${[0, 1]}
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: Subnet
        metadata:
          name: platform-${string(index)}
        spec:
          vpcID: ${vpc.status.vpcID}
          cidrBlock: 10.0.${string(index)}.0/24
          availabilityZone: ${aws.region + ["a", "b"][index]}

    - id: clusterRole
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata:
          name: cluster
        spec:
          name: platform-cluster
          policies: ["arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"]
          assumeRolePolicyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole",
                            "Principal": {"Service": "eks.amazonaws.com"}}]}

    - id: nodeRole
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata:
          name: node
        spec:
          name: platform-node
          policies:
            - arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy
            - arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy
            - arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly
          assumeRolePolicyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole",
                            "Principal": {"Service": "ec2.amazonaws.com"}}]}

    - id: cluster
      template:
        apiVersion: eks.services.k8s.aws/v1alpha1
        kind: Cluster
        metadata:
          name: platform
        spec:
          name: platform
          roleARN: ${clusterRole.status.ackResourceMetadata.arn}
          resourcesVPCConfig:
            subnetIDs: ${subnets.map(subnet, subnet.status.subnetID)}

    - id: workers
      template:
        apiVersion: eks.services.k8s.aws/v1alpha1
        kind: Nodegroup
        metadata:
          name: workers
        spec:
          name: ${params.groupName}
          clusterName: ${cluster.spec.name}
          instanceTypes: ["${params.instanceType}"]
          nodeRole: ${nodeRole.status.ackResourceMetadata.arn}
          subnets: ${subnets.map(subnet, subnet.status.subnetID)}
          scalingConfig: {minSize: 1, maxSize: 4, desiredSize: 2}
  outputs:
    workers: ${workers.status.status}
