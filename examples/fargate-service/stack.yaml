apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: web
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    image: nginx:1.27
    replicas: 2
  resources:
    - id: vpc
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: VPC
        metadata:
          name: web-vpc
        spec:
          CidrBlock: 10.0.0.0/16
          EnableDnsHostnames: true

    - id: subnetA
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: Subnet
        metadata:
          name: web-subnet-a
        spec:
          VpcId: ${vpc.status.ref}
          CidrBlock: 10.0.0.0/24
          AvailabilityZone: ${aws.region}a

    - id: subnetB
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: Subnet
        metadata:
          name: web-subnet-b
        spec:
          VpcId: ${vpc.status.ref}
          CidrBlock: 10.0.1.0/24
          AvailabilityZone: ${aws.region}b

    - id: gateway
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: InternetGateway
        metadata:
          name: web-gateway

    - id: attachment
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: VPCGatewayAttachment
        metadata:
          name: web-attachment
        spec:
          VpcId: ${vpc.status.ref}
          InternetGatewayId: ${gateway.status.ref}

    - id: routes
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: RouteTable
        metadata:
          name: web-routes
        spec:
          VpcId: ${vpc.status.ref}

    - id: outward
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: Route
        metadata:
          name: web-outward
        spec:
          RouteTableId: ${routes.status.ref}
          DestinationCidrBlock: 0.0.0.0/0
          GatewayId: ${attachment.status.InternetGatewayId}

    - id: routedA
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: SubnetRouteTableAssociation
        metadata:
          name: web-routed-a
        spec:
          SubnetId: ${subnetA.status.ref}
          RouteTableId: ${outward.status.RouteTableId}

    - id: routedB
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: SubnetRouteTableAssociation
        metadata:
          name: web-routed-b
        spec:
          SubnetId: ${subnetB.status.ref}
          RouteTableId: ${outward.status.RouteTableId}

    - id: balancerGroup
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: SecurityGroup
        metadata:
          name: web-balancer-group
        spec:
          GroupDescription: The load balancer
          VpcId: ${vpc.status.ref}
          SecurityGroupIngress:
            - {IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0}

    - id: taskGroup
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: SecurityGroup
        metadata:
          name: web-task-group
        spec:
          GroupDescription: The tasks
          VpcId: ${vpc.status.ref}
          SecurityGroupIngress:
            - IpProtocol: tcp
              FromPort: 80
              ToPort: 80
              SourceSecurityGroupId: ${balancerGroup.status.GroupId}

    - id: balancer
      template:
        apiVersion: elasticloadbalancingv2.aws.stackctl.dev/v1alpha1
        kind: LoadBalancer
        metadata:
          name: web-balancer
        spec:
          Subnets:
            - ${routedA.status.SubnetId}
            - ${routedB.status.SubnetId}
          SecurityGroups:
            - ${balancerGroup.status.GroupId}

    - id: targets
      template:
        apiVersion: elasticloadbalancingv2.aws.stackctl.dev/v1alpha1
        kind: TargetGroup
        metadata:
          name: web-targets
        spec:
          VpcId: ${vpc.status.ref}
          TargetType: ip
          Protocol: HTTP
          Port: 80

    - id: listener
      template:
        apiVersion: elasticloadbalancingv2.aws.stackctl.dev/v1alpha1
        kind: Listener
        metadata:
          name: web-listener
        spec:
          LoadBalancerArn: ${balancer.status.ref}
          Protocol: HTTP
          Port: 80
          DefaultActions:
            - Type: forward
              TargetGroupArn: ${targets.status.ref}

    - id: cluster
      template:
        apiVersion: ecs.aws.stackctl.dev/v1alpha1
        kind: Cluster
        metadata:
          name: web-cluster

    - id: task
      template:
        apiVersion: ecs.aws.stackctl.dev/v1alpha1
        kind: TaskDefinition
        metadata:
          name: web-task
        spec:
          Family: web
          RequiresCompatibilities: [FARGATE]
          NetworkMode: awsvpc
          Cpu: "256"
          Memory: "512"
          ContainerDefinitions:
            - Name: web
              Image: ${params.image}
              PortMappings:
                - ContainerPort: 80

    - id: service
      template:
        apiVersion: ecs.aws.stackctl.dev/v1alpha1
        kind: Service
        metadata:
          name: web-service
          annotations:
            stackctl.dev/depends-on: listener
        spec:
          Cluster: ${cluster.status.ref}
          TaskDefinition: ${task.status.ref}
          LaunchType: FARGATE
          DesiredCount: ${params.replicas}
          LoadBalancers:
            - ContainerName: web
              ContainerPort: 80
              TargetGroupArn: ${targets.status.ref}
          NetworkConfiguration:
            AwsvpcConfiguration:
              AssignPublicIp: ENABLED
              Subnets: ${balancer.status.Subnets}
              SecurityGroups:
                - ${taskGroup.status.GroupId}
  outputs:
    url: http://${balancer.status.DNSName}
