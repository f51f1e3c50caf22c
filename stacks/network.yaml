apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: network.stackctl.dev
spec:
  schema:
    apiVersion: v1alpha1
    kind: Network
    spec:
      zones: '[]string | required=true minItems=2 maxItems=6 uniqueItems=true description="Availability zones of one region, such as us-west-2a"'
      cidr: 'string | default="10.0.0.0/16" pattern="^[0-9]+[.][0-9]+[.]0[.]0/16$" description="The addresses of the VPC, a /16"'
      nat: 'string | default="perZone" enum="perZone,single,none" description="How private subnets reach the internet"'
    status:
      vpcID: ${vpc.status.vpcID}
      publicSubnetIDs: ${publicSubnets.map(subnet, subnet.status.subnetID)}
      privateSubnetIDs: ${privateSubnets.map(subnet, subnet.status.subnetID)}
      egressIPs: ${addresses.map(address, address.status.publicIP)}

  resources:
    - id: vpc
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: VPC
        metadata:
          name: ${schema.metadata.name}
        spec:
          cidrBlocks: ["${schema.spec.cidr}"]
          enableDNSSupport: true
          enableDNSHostnames: true
          tags:
            - {key: Name, value: "${schema.metadata.name}"}

    - id: gateway
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: InternetGateway
        metadata:
          name: ${schema.metadata.name}
        spec:
          vpc: ${vpc.status.vpcID}
          tags:
            - {key: Name, value: "${schema.metadata.name}"}

    - id: publicRoutes
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: RouteTable
        metadata:
          name: ${schema.metadata.name}-public
        spec:
          vpcID: ${vpc.status.vpcID}
          routes:
            - destinationCIDRBlock: 0.0.0.0/0
              gatewayID: ${gateway.status.internetGatewayID}
          tags:
            - {key: Name, value: "${schema.metadata.name}-public"}

    # A subnet's addresses follow from its zone's letter, so adding a zone moves no other.
    - id: publicSubnets
      forEach:
        - zone: ${schema.spec.zones}
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: Subnet
        metadata:
          name: ${schema.metadata.name}-public-${zone}
        spec:
          vpcID: ${vpc.status.vpcID}
          availabilityZone: ${zone}
          cidrBlock: >-
            ${schema.spec.cidr.replace('.0.0/16',
              '.%d.0/21'.format([192 + 8 * 'abcdef'.indexOf(zone.charAt(size(zone) - 1))]))}
          routeTables: ["${publicRoutes.status.routeTableID}"]
          tags:
            - {key: Name, value: "${schema.metadata.name}-public-${zone}"}
            - {key: kubernetes.io/role/elb, value: "1"}

    - id: addresses
      forEach:
        - zone: >-
            ${schema.spec.zones.filter(candidate, schema.spec.nat == 'perZone' ||
              schema.spec.nat == 'single' && candidate == schema.spec.zones[0])}
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: ElasticIPAddress
        metadata:
          name: ${schema.metadata.name}-${zone}
        spec:
          tags:
            - {key: Name, value: "${schema.metadata.name}-${zone}"}

    - id: natGateways
      forEach:
        - zone: >-
            ${schema.spec.zones.filter(candidate, schema.spec.nat == 'perZone' ||
              schema.spec.nat == 'single' && candidate == schema.spec.zones[0])}
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: NATGateway
        metadata:
          name: ${schema.metadata.name}-${zone}
        spec:
          subnetID: ${publicSubnets[schema.spec.zones.indexOf(zone)].status.subnetID}
          allocationID: ${addresses[schema.spec.zones.indexOf(zone)].status.allocationID}
          tags:
            - {key: Name, value: "${schema.metadata.name}-${zone}"}

    - id: privateRoutes
      forEach:
        - zone: ${schema.spec.zones}
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: RouteTable
        metadata:
          name: ${schema.metadata.name}-private-${zone}
        spec:
          vpcID: ${vpc.status.vpcID}
          routes: >-
            ${schema.spec.nat == 'none' ? [] : [{
              'destinationCIDRBlock': '0.0.0.0/0',
              'natGatewayID': natGateways[
                schema.spec.nat == 'single' ? 0 : schema.spec.zones.indexOf(zone)
              ].status.natGatewayID}]}
          tags:
            - {key: Name, value: "${schema.metadata.name}-private-${zone}"}

    - id: privateSubnets
      forEach:
        - zone: ${schema.spec.zones}
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: Subnet
        metadata:
          name: ${schema.metadata.name}-private-${zone}
        spec:
          vpcID: ${vpc.status.vpcID}
          availabilityZone: ${zone}
          cidrBlock: >-
            ${schema.spec.cidr.replace('.0.0/16',
              '.%d.0/19'.format([32 * 'abcdef'.indexOf(zone.charAt(size(zone) - 1))]))}
          routeTables: ["${privateRoutes[schema.spec.zones.indexOf(zone)].status.routeTableID}"]
          tags:
            - {key: Name, value: "${schema.metadata.name}-private-${zone}"}
            - {key: kubernetes.io/role/internal-elb, value: "1"}

    # It is free, and keeps S3 traffic, container images included, off the NAT gateways.
    - id: s3Endpoint
      template:
        apiVersion: ec2.services.k8s.aws/v1alpha1
        kind: VPCEndpoint
        metadata:
          name: ${schema.metadata.name}-s3
        spec:
          vpcID: ${vpc.status.vpcID}
          vpcEndpointType: Gateway
          serviceName: com.amazonaws.${schema.spec.zones[0].find('^.*[0-9]')}.s3
          routeTableIDs: ${privateRoutes.map(table, table.status.routeTableID)}
          tags:
            - {key: Name, value: "${schema.metadata.name}-s3"}
