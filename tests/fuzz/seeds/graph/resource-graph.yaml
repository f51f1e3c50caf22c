apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata: {name: s, annotations: {stackctl.dev/cluster: a, stackctl.dev/protect: "true"}}
spec:
  params: {size: 1, zones: [a, b], big: true}
  resources:
    - id: a
      readyWhen: ["${a.status.ok}"]
      template: &base {apiVersion: ec2.services.k8s.aws/v1, kind: VPC, metadata: {name: a}}
    - id: b
      forEach: [{z: "${params.zones}"}]
      includeWhen: ["${params.big}"]
      template:
        <<: *base
        metadata: {name: "b-${z}-${aws.region}", annotations: {stackctl.dev/depends-on: c}}
        spec: {id: "${a.status.id}", vpcRef: {from: {name: a}}, size: "${params.size}"}
    - id: c
      externalRef: {apiVersion: v1, kind: Secret, metadata: {selector: {matchLabels: {k: v}}}}
  outputs: {ids: "${b.map(x, x.status.id)}", count: "${size(c)}"}
