apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: governed
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    administrator: platform-administrator # a role that exists, and not the one that deploys
    publicFrom: []
  resources:
    - id: network
      template:
        apiVersion: kro.run/v1alpha1
        kind: Network
        metadata:
          name: governed
        spec:
          zones: ["${aws.region}a", "${aws.region}b"]

    - id: eks
      template:
        apiVersion: kro.run/v1alpha1
        kind: EKSCluster
        metadata:
          name: governed
        spec:
          version: "1.33"
          subnetIDs: ${network.status.privateSubnetIDs}
          publicAccessCIDRs: ${params.publicFrom}
          administrators: ["arn:${aws.partition}:iam::${aws.accountID}:role/${params.administrator}"]
          settings:
            owner: platform-team
