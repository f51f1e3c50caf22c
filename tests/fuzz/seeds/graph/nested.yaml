apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: a}
spec:
  schema:
    apiVersion: v1
    kind: A
    types: {P: {m: string | default="x" pattern=^x, k: string | sensitive=true}}
    spec: {size: integer | default=1 minimum=0 validation="self < 9", p: "[]P | default=[{}]"}
    status:
      id: ${s.metadata.uid}
      conditions: ['${runtime.newCondition({type: "T", status: "True"})}']
  resources:
    - {id: s, template: {apiVersion: v1, kind: Secret, metadata: {name: "${schema.metadata.name}"}}}
---
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: b}
spec:
  schema: {apiVersion: v1, kind: B, spec: {size: integer, l: "[]string"}}
  resources:
    - id: a
      forEach: [{x: "${schema.spec.l}"}]
      readyWhen: ['${each.status.id != ""}']
      template: {apiVersion: kro.run/v1, kind: A, metadata: {name: "${x}"}, spec: {p: [{k: s}]}}
---
{"apiVersion": "kro.run/v1", "kind": "B", "metadata": {"name": "one"}, "spec": {"l": ["p", "q"]}}
