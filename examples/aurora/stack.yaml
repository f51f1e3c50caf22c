apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: orders
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  resources:
    - id: vpc
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: VPC
        metadata:
          name: orders-vpc
        spec:
          CidrBlock: 10.0.0.0/16
          EnableDnsHostnames: true

    - id: subnetA
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: Subnet
        metadata:
          name: orders-subnet-a
        spec:
          VpcId: ${vpc.status.ref}
          CidrBlock: 10.0.0.0/24
          AvailabilityZone: ${aws.region}a

    - id: subnetB
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: Subnet
        metadata:
          name: orders-subnet-b
        spec:
          VpcId: ${vpc.status.ref}
          CidrBlock: 10.0.1.0/24
          AvailabilityZone: ${aws.region}b

    - id: access
      template:
        apiVersion: ec2.aws.stackctl.dev/v1alpha1
        kind: SecurityGroup
        metadata:
          name: orders-access
        spec:
          GroupDescription: The database and the cache
          VpcId: ${vpc.status.ref}
          SecurityGroupIngress:
            - {IpProtocol: tcp, FromPort: 5432, ToPort: 5432, CidrIp: 10.0.0.0/16}
            - {IpProtocol: tcp, FromPort: 6379, ToPort: 6380, CidrIp: 10.0.0.0/16}

    - id: subnets
      template:
        apiVersion: rds.aws.stackctl.dev/v1alpha1
        kind: DBSubnetGroup
        metadata:
          name: orders-subnets
        spec:
          DBSubnetGroupDescription: The database
          SubnetIds:
            - ${subnetA.status.ref}
            - ${subnetB.status.ref}

    - id: database
      template:
        apiVersion: rds.aws.stackctl.dev/v1alpha1
        kind: DBCluster
        metadata:
          name: orders-database
        spec:
          Engine: aurora-postgresql
          MasterUsername: orders
          ManageMasterUserPassword: true
          StorageEncrypted: true
          DBSubnetGroupName: ${subnets.status.ref}
          VpcSecurityGroupIds:
            - ${access.status.GroupId}
          ServerlessV2ScalingConfiguration: {MinCapacity: 0.5, MaxCapacity: 4}

    - id: writer
      template:
        apiVersion: rds.aws.stackctl.dev/v1alpha1
        kind: DBInstance
        metadata:
          name: orders-writer
        spec:
          DBClusterIdentifier: ${database.status.ref}
          Engine: aurora-postgresql
          DBInstanceClass: db.serverless

    - id: cache
      template:
        apiVersion: elasticache.aws.stackctl.dev/v1alpha1
        kind: ServerlessCache
        metadata:
          name: orders-cache
        spec:
          ServerlessCacheName: orders
          Engine: valkey
          SubnetIds: ${subnets.status.SubnetIds}
          SecurityGroupIds:
            - ${access.status.GroupId}

    - id: alerts
      template:
        apiVersion: sns.services.k8s.aws/v1alpha1
        kind: Topic
        metadata:
          name: orders-alerts
        spec:
          name: orders-alerts

    - id: databaseBusy
      template:
        apiVersion: cloudwatch.aws.stackctl.dev/v1alpha1
        kind: Alarm
        metadata:
          name: orders-database-busy
        spec:
          Namespace: AWS/RDS
          MetricName: ACUUtilization
          Dimensions:
            - Name: DBClusterIdentifier
              Value: ${database.status.ref}
          Statistic: Average
          Period: 300
          EvaluationPeriods: 3
          ComparisonOperator: GreaterThanThreshold
          Threshold: 80
          AlarmActions:
            - ${alerts.status.ackResourceMetadata.arn}

    - id: cacheThrottled
      template:
        apiVersion: cloudwatch.aws.stackctl.dev/v1alpha1
        kind: Alarm
        metadata:
          name: orders-cache-throttled
        spec:
          Namespace: AWS/ElastiCache
          MetricName: ThrottledCmds
          Dimensions:
            - Name: clusterId
              Value: ${cache.status.ref}
          Statistic: Sum
          Period: 300
          EvaluationPeriods: 3
          ComparisonOperator: GreaterThanThreshold
          Threshold: 0
          AlarmActions:
            - ${alerts.status.ackResourceMetadata.arn}
  outputs:
    database: ${database.status.Endpoint.Address}
    cache: ${cache.status.Endpoint.Address}
