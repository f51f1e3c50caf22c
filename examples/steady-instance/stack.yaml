apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: app
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    image: ami-0123456789abcdef0
    size: t3.micro
    greeting: hello
  resources:
    - id: vpc
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: VPC
        metadata:
          name: app
        spec:
          cidrBlocks: [10.0.0.0/16]

    - id: subnet
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: Subnet
        metadata:
          name: app
        spec:
          vpcID: ${vpc.status.vpcID}
          cidrBlock: 10.0.1.0/24

    - id: firewall
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: SecurityGroup
        metadata:
          name: app
        spec:
          name: app
          description: HTTPS from inside the VPC
          vpcID: ${vpc.status.vpcID}
          ingressRules:
            - ipProtocol: tcp
              fromPort: 443
              toPort: 443
              ipRanges: [{cidrIP: 10.0.0.0/16}]

    - id: server
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: Instance
        metadata:
          name: app
        spec:
          imageID: ${params.image}
          instanceType: ${params.size}
          subnetID: ${subnet.status.subnetID}
          securityGroupIDs: ["${firewall.status.id}"]
          userData: ${base64.encode(bytes("#!/bin/sh\necho " + params.greeting))}
  outputs:
    instance: ${server.status.instanceID}
    state: ${server.status.state.name}
    firewall: ${firewall.status.id}
    vpc: ${vpc.status.vpcID}
