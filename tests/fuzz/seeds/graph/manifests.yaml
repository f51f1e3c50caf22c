apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: t, resourceVersion: "1"}, status: {}}
  - apiVersion: v1
    kind: Secret
    metadata: {name: k, namespace: t}
    stringData:
      k: |
        text
  - apiVersion: x.dev/v1
    kind: T
    metadata: {name: a, namespace: t, annotations: {stackctl.dev/depends-on: namespace/t}}
    spec: {secretName: k, size: 0x1F}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ts.x.dev}
spec:
  group: x.dev
  names: {kind: T}
  versions:
    - {name: v1, schema: {openAPIV3Schema: {properties: {spec: {type: object, enum: []}}}}}
