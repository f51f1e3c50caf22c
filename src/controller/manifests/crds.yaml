# The compiler checks what is inside `resources` and `rules`, and reports in the status.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcegraphs.stackctl.dev
spec:
  group: stackctl.dev
  scope: Namespaced
  names:
    kind: ResourceGraph
    plural: resourcegraphs
    singular: resourcegraph
    shortNames: [rg]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          description: One stack, as a graph of Kubernetes and AWS objects.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                params:
                  description: Values that expressions read as `params`.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                resources:
                  description: The nodes, each with an id and a template or an externalRef.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                outputs:
                  description: Expressions whose values appear in status.outputs.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                serviceAccountName:
                  description: The account as which the stack acts in the cluster; `default` if not set.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                approval:
                  description: With `manual`, a plan waits for the annotation stackctl.dev/approve.
                  type: string
                  enum: [auto, manual]
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: stackpolicies.stackctl.dev
spec:
  group: stackctl.dev
  scope: Cluster
  names:
    kind: StackPolicy
    plural: stackpolicies
    singular: stackpolicy
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Rules that every change of every stack must keep.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                rules:
                  description: Each has `require`, and may have `match`, `message` and `enforcement`.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcegraphdefinitions.kro.run
spec:
  group: kro.run
  scope: Cluster
  names:
    kind: ResourceGraphDefinition
    plural: resourcegraphdefinitions
    singular: resourcegraphdefinition
    shortNames: [rgd]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: APIVersion, type: string, jsonPath: .spec.schema.apiVersion}
        - {name: Kind, type: string, jsonPath: .spec.schema.kind}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: TopologicalOrder, type: string, jsonPath: .status.topologicalOrder, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A new kind, each object of which is a stack.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [schema]
              properties:
                schema:
                  description: The kind's names, its spec in SimpleSchema, and its status.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [apiVersion, kind]
                  properties:
                    apiVersion:
                      type: string
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: apiVersion is immutable}
                    kind:
                      type: string
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: kind is immutable}
                    group:
                      type: string
                      default: kro.run
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: group is immutable}
                    scope:
                      type: string
                      default: Namespaced
                      enum: [Namespaced, Cluster]
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: scope is immutable}
                resources:
                  description: The nodes, each with an id and a template or an externalRef.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
