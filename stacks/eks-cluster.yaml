apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: ekscluster.stackctl.dev
spec:
  schema:
    apiVersion: v1alpha1
    kind: EKSCluster
    types:
      Taint:
        key: string | required=true
        value: string
        effect: string | default="NO_SCHEDULE" enum="NO_SCHEDULE,NO_EXECUTE,PREFER_NO_SCHEDULE"
      AddonRole:
        addon: string | required=true
        serviceAccount: string | required=true
        policyARNs: '[]string | required=true minItems=1'
      NodeGroup:
        name: string | required=true pattern="^[a-z0-9][a-z0-9-]*$" maxLength=40
        instanceTypes: '[]string | default=["m6i.large"] minItems=1'
        amiType: string | default="AL2023_x86_64_STANDARD"
        spot: boolean | default=false
        minSize: integer | default=2 minimum=0
        desiredSize: integer | default=2 minimum=0
        maxSize: integer | default=4 minimum=1
        labels: map[string]string | default={}
        taints: "[]Taint | default=[]"
    spec:
      version: 'string | required=true pattern="^1[.][0-9]+$" description="The version of Kubernetes"'
      subnetIDs: '[]string | required=true minItems=2 description="Private subnets in at least two zones"'
      controlPlaneSubnetIDs: '[]string | default=[] description="If not all of subnetIDs; their zones can never change"'
      administrators: '[]string | default=[] description="ARNs of roles with full access, besides the one that deploys"'
      publicAccessCIDRs: '[]string | default=[] description="Where on the internet the API can be reached from"'
      nodeGroups: '[]NodeGroup | default=[{"name": "general"}] minItems=1'
      diskSize: 'integer | default=50 minimum=20 description="Of each node, in GiB"'
      addons: '[]string | default=[] description="EKS add-ons beyond the four that every cluster gets"'
      addonRoles: '[]AddonRole | default=[] description="Further add-ons that need rights in AWS"'
      addonVersions: 'map[string]string | default={} description="By add-on; EKS chooses for any other"'
      settings: 'map[string]string | default={} description="For the ConfigMap kube-system/cluster-settings"'
      protect: 'boolean | default=false description="Refuse to delete or replace the cluster"'
      partition: string | default="aws"
    status:
      name: ${cluster.spec.name}
      arn: ${cluster.status.ackResourceMetadata.arn}
      endpoint: ${cluster.status.endpoint}
      oidcIssuer: ${cluster.status.identity.oidc.issuer}
      securityGroupID: ${cluster.status.clusterSecurityGroupID}
      nodeRoleARN: ${nodeRole.status.ackResourceMetadata.arn}

  resources:
    - id: clusterRole
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata:
          name: ${schema.metadata.name}-cluster
        spec:
          name: ${schema.metadata.name}-cluster
          assumeRolePolicyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Principal": {"Service": "eks.amazonaws.com"},
                            "Action": ["sts:AssumeRole", "sts:TagSession"]}]}
          policies:
            - arn:${schema.spec.partition}:iam::aws:policy/AmazonEKSClusterPolicy

    - id: nodeRole
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata:
          name: ${schema.metadata.name}-node
        spec:
          name: ${schema.metadata.name}-node
          assumeRolePolicyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"},
                            "Action": "sts:AssumeRole"}]}
          policies:
            - arn:${schema.spec.partition}:iam::aws:policy/AmazonEKSWorkerNodePolicy
            - arn:${schema.spec.partition}:iam::aws:policy/AmazonEKS_CNI_Policy
            - arn:${schema.spec.partition}:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly

    # Left to itself, EKS makes this group with no expiry, and leaves it behind. It may also
    # make it again just after the cluster has been deleted.
    - id: logs
      template:
        apiVersion: cloudwatchlogs.services.k8s.aws/v1alpha1
        kind: LogGroup
        metadata:
          name: ${schema.metadata.name}-cluster
          annotations:
            stackctl.dev/adoption-policy: adopt-or-create
        spec:
          name: /aws/eks/${schema.metadata.name}/cluster
          retentionDays: 90

    - id: cluster
      readyWhen:
        - ${cluster.status.status == 'ACTIVE'}
      template:
        apiVersion: eks.services.k8s.aws/v1alpha1
        kind: Cluster
        metadata:
          name: ${schema.metadata.name}
          annotations:
            stackctl.dev/depends-on: logs
            stackctl.dev/protect: ${string(schema.spec.protect)}
        spec:
          name: ${schema.metadata.name}
          version: ${schema.spec.version}
          roleARN: ${clusterRole.status.ackResourceMetadata.arn}
          deletionProtection: ${schema.spec.protect}
          bootstrapSelfManagedAddons: false
          accessConfig:
            authenticationMode: API
            bootstrapClusterCreatorAdminPermissions: true
          resourcesVPCConfig:
            subnetIDs: ${optional.ofNonZeroValue(schema.spec.controlPlaneSubnetIDs).orValue(schema.spec.subnetIDs)}
            endpointPrivateAccess: true
            endpointPublicAccess: ${size(schema.spec.publicAccessCIDRs) > 0}
            publicAccessCIDRs: ${optional.ofNonZeroValue(schema.spec.publicAccessCIDRs)}
          logging:
            clusterLogging:
              - enabled: true
                types: [api, audit, authenticator]

    - id: administrators
      forEach:
        - principal: ${schema.spec.administrators}
      template:
        apiVersion: eks.services.k8s.aws/v1alpha1
        kind: AccessEntry
        metadata:
          name: ${schema.metadata.name}-${random.seededString(8, principal)}
        spec:
          clusterName: ${cluster.spec.name}
          principalARN: ${principal}
          accessPolicies:
            - policyARN: arn:${schema.spec.partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
              accessScope:
                type: cluster

    # Nodes become ready only once these are there.
    - id: nodeAddons
      forEach:
        - addon: ${['vpc-cni', 'kube-proxy', 'eks-pod-identity-agent']}
      template:
        apiVersion: eks.services.k8s.aws/v1alpha1
        kind: Addon
        metadata:
          name: ${schema.metadata.name}-${addon}
        spec:
          clusterName: ${cluster.spec.name}
          name: ${addon}
          addonVersion: ${schema.spec.addonVersions[?addon]}
          resolveConflicts: OVERWRITE

    # With one hop, pods cannot reach the metadata service, and so cannot act as their node.
    - id: nodeTemplate
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: LaunchTemplate
        metadata:
          name: ${schema.metadata.name}-node
        spec:
          name: ${schema.metadata.name}-node
          data:
            metadataOptions:
              httpTokens: required
              httpPutResponseHopLimit: 1
            blockDeviceMappings:
              - deviceName: /dev/xvda
                ebs:
                  volumeType: gp3
                  volumeSize: ${schema.spec.diskSize}
                  encrypted: true

    # The name follows from what cannot change, so a new group is ready before the old one goes.
    - id: nodeGroups
      forEach:
        - pool: ${schema.spec.nodeGroups}
      template:
        apiVersion: eks.services.k8s.aws/v1alpha1
        kind: Nodegroup
        metadata:
          name: ${schema.metadata.name}-${pool.name}
          annotations:
            stackctl.dev/depends-on: nodeAddons
            stackctl.dev/ignore-drift: spec.scalingConfig.desiredSize
        spec:
          name: >-
            ${pool.name}-${random.seededString(6, (pool.instanceTypes + schema.spec.subnetIDs +
              [pool.amiType, string(pool.spot)]).sort().join(','))}
          clusterName: ${cluster.spec.name}
          version: ${schema.spec.version}
          nodeRole: ${nodeRole.status.ackResourceMetadata.arn}
          subnets: ${schema.spec.subnetIDs}
          instanceTypes: ${pool.instanceTypes}
          amiType: ${pool.amiType}
          capacityType: "${pool.spot ? 'SPOT' : 'ON_DEMAND'}"
          launchTemplate:
            id: ${nodeTemplate.status.id}
            version: ${string(nodeTemplate.status.latestVersion)}
          scalingConfig:
            minSize: ${pool.minSize}
            desiredSize: ${pool.desiredSize}
            maxSize: ${pool.maxSize}
          labels: ${pool.labels}
          taints: ${pool.taints}

    - id: addonRoles
      forEach:
        - grant: ${schema.spec.addonRoles}
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata:
          name: ${schema.metadata.name}-${grant.addon}-${grant.serviceAccount}
        spec:
          name: ${schema.metadata.name}-addon-${random.seededString(6, grant.addon + '/' + grant.serviceAccount)}
          description: ${grant.addon}/${grant.serviceAccount}
          assumeRolePolicyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Principal": {"Service": "pods.eks.amazonaws.com"},
                            "Action": ["sts:AssumeRole", "sts:TagSession"]}]}
          policies: ${grant.policyARNs}

    # These become ready only once there are nodes.
    - id: addons
      forEach:
        - addon: ${(['coredns'] + schema.spec.addons + schema.spec.addonRoles.map(it, it.addon)).distinct()}
      template:
        apiVersion: eks.services.k8s.aws/v1alpha1
        kind: Addon
        metadata:
          name: ${schema.metadata.name}-${addon}
          annotations:
            stackctl.dev/depends-on: nodeGroups
        spec:
          clusterName: ${cluster.spec.name}
          name: ${addon}
          addonVersion: ${schema.spec.addonVersions[?addon]}
          resolveConflicts: OVERWRITE
          podIdentityAssociations: >-
            ${optional.ofNonZeroValue(addonRoles.filter(it, it.spec.description.split('/')[0] == addon).map(it,
              {'serviceAccount': it.spec.description.split('/')[1], 'roleARN': it.status.ackResourceMetadata.arn}))}

    - id: settings
      includeWhen:
        - ${size(schema.spec.settings) > 0}
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: cluster-settings
          namespace: kube-system
          annotations:
            stackctl.dev/cluster: cluster
        data: >-
          ${{'clusterName': cluster.spec.name, 'region': cluster.status.ackResourceMetadata.region}
            .merge(schema.spec.settings)}
