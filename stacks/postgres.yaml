apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: postgres.stackctl.dev
spec:
  schema:
    apiVersion: v1alpha1
    kind: Postgres
    spec:
      version: 'string | required=true description="Such as 17, which RDS keeps patched, or 17.6"'
      vpcID: string | required=true
      subnetIDs: '[]string | required=true minItems=2 description="Private subnets in at least two zones"'
      clientSecurityGroupIDs: '[]string | default=[] description="Groups whose members may connect"'
      clientCIDRs: '[]string | default=[] description="Addresses that may connect"'
      instanceClass: string | default="db.t4g.medium"
      storage: 'integer | default=20 minimum=20 description="In GiB; it grows by itself up to maxStorage"'
      maxStorage: integer | default=500 minimum=22
      multiAZ: 'boolean | default=true description="Keep a standby in another zone"'
      backupDays: integer | default=14 minimum=1 maximum=35
      databaseName: string | default="app"
      protect: 'boolean | default=false description="Refuse to delete or replace the database"'
    status:
      host: ${database.status.endpoint.address}
      port: ${database.status.endpoint.port}
      passwordSecretARN: ${database.status.masterUserSecret.secretARN}
      securityGroupID: ${firewall.status.id}

  resources:
    - id: firewall
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: SecurityGroup
        metadata:
          name: ${schema.metadata.name}-postgres
        spec:
          name: ${schema.metadata.name}-postgres
          description: Admits the clients of a PostgreSQL database
          vpcID: ${schema.spec.vpcID}
          ingressRules: >-
            ${size(schema.spec.clientSecurityGroupIDs + schema.spec.clientCIDRs) == 0 ? [] : [{
              'ipProtocol': 'tcp', 'fromPort': 5432, 'toPort': 5432,
              'userIDGroupPairs': schema.spec.clientSecurityGroupIDs.map(id, {'groupID': id}),
              'ipRanges': schema.spec.clientCIDRs.map(block, {'cidrIP': block})}]}
          egressRules: []

    - id: subnets
      template:
        apiVersion: rds.services.k8s.aws/v1alpha1
        kind: DBSubnetGroup
        metadata:
          name: ${schema.metadata.name}
        spec:
          name: ${schema.metadata.name}
          description: Where a PostgreSQL database runs
          subnetIDs: ${schema.spec.subnetIDs}

    # Left to itself, RDS makes this group with no expiry, and leaves it behind.
    - id: logs
      template:
        apiVersion: cloudwatchlogs.services.k8s.aws/v1alpha1
        kind: LogGroup
        metadata:
          name: ${schema.metadata.name}-postgres
        spec:
          name: /aws/rds/instance/${schema.metadata.name}/postgresql
          retentionDays: 30

    - id: database
      readyWhen:
        - ${has(database.status.endpoint)}
      template:
        apiVersion: rds.services.k8s.aws/v1alpha1
        kind: DBInstance
        metadata:
          name: ${schema.metadata.name}
          annotations:
            stackctl.dev/depends-on: logs
            stackctl.dev/protect: ${string(schema.spec.protect)}
            rds.services.k8s.aws/skip-final-snapshot: "false"
        spec:
          dbInstanceIdentifier: ${schema.metadata.name}
          engine: postgres
          engineVersion: ${schema.spec.version}
          dbInstanceClass: ${schema.spec.instanceClass}
          dbName: ${schema.spec.databaseName}
          masterUsername: postgres
          manageMasterUserPassword: true # RDS keeps it in Secrets Manager, and rotates it
          dbSubnetGroupName: ${subnets.spec.name}
          vpcSecurityGroupIDs: ["${firewall.status.id}"]
          publiclyAccessible: false
          multiAZ: ${schema.spec.multiAZ}
          storageType: gp3
          storageEncrypted: true
          allocatedStorage: ${schema.spec.storage}
          maxAllocatedStorage: ${schema.spec.maxStorage}
          backupRetentionPeriod: ${schema.spec.backupDays}
          copyTagsToSnapshot: true
          deletionProtection: ${schema.spec.protect}
          enableCloudwatchLogsExports: [postgresql]
