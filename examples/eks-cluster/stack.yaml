apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: platform
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    office: 203.0.113.0/24 # where stackctl runs; without it the API is private
  resources:
    - id: network
      template:
        apiVersion: kro.run/v1alpha1
        kind: Network
        metadata:
          name: platform
        spec:
          zones: ["${aws.region}a", "${aws.region}b"]

    - id: administrator
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Role
        metadata:
          name: administrator
        spec:
          name: platform-administrator
          assumeRolePolicyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Principal": {"AWS": "${aws.accountID}"},
                            "Action": "sts:AssumeRole"}]}

    - id: eks
      template:
        apiVersion: kro.run/v1alpha1
        kind: EKSCluster
        metadata:
          name: platform
        spec:
          version: "1.33"
          subnetIDs: ${network.status.privateSubnetIDs}
          # The control plane's zones can never change. Nodes use any that are added to the list.
          controlPlaneSubnetIDs: ${network.status.privateSubnetIDs.slice(0, 2)}
          publicAccessCIDRs: ["${params.office}"]
          administrators:
            - arn:${aws.partition}:iam::${aws.accountID}:role/${administrator.spec.name}
          settings:
            environment: production
  outputs:
    cluster: ${eks.status.name}
    endpoint: ${eks.status.endpoint}
