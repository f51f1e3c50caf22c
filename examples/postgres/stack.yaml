apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: orders
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    protect: false # true in production
  resources:
    - id: network
      template:
        apiVersion: kro.run/v1alpha1
        kind: Network
        metadata:
          name: orders
        spec:
          zones: ["${aws.region}a", "${aws.region}b"]
          nat: none

    - id: postgres
      template:
        apiVersion: kro.run/v1alpha1
        kind: Postgres
        metadata:
          name: orders
        spec:
          version: "17"
          vpcID: ${network.status.vpcID}
          subnetIDs: ${network.status.privateSubnetIDs}
          clientCIDRs: [10.0.0.0/16]
          protect: ${params.protect}
  outputs:
    host: ${postgres.status.host}
    passwordSecretARN: ${postgres.status.passwordSecretARN}
