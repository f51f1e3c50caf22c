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
        - {name: Instances, type: string, jsonPath: .status.instances.summary, description: Ready and all}
        - {name: Revision, type: integer, jsonPath: .status.rollout.revision}
        - {name: Rollout, type: string, jsonPath: .status.rollout.phase}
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
                      description: The kind's version, such as v1alpha1.
                      type: string
                      pattern: ^v[0-9]+(alpha[0-9]+|beta[0-9]+)?$
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: apiVersion is immutable}
                    kind:
                      description: The kind's name, in UpperCamelCase.
                      type: string
                      pattern: ^[A-Z][a-zA-Z0-9]{0,62}$
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: kind is immutable}
                    group:
                      description: The kind's API group.
                      type: string
                      default: kro.run
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: group is immutable}
                    scope:
                      description: Whether an instance lies in a namespace.
                      type: string
                      default: Namespaced
                      enum: [Namespaced, Cluster]
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: scope is immutable}
                    spec:
                      description: The fields of an instance, each with a type such as `integer | default=1`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    types:
                      description: Named types that the fields may use.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    status:
                      description: Expressions whose values appear in an instance's status.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    shortNames:
                      description: Other names by which kubectl knows the kind.
                      type: array
                      maxItems: 32
                      x-kubernetes-list-type: set
                      items: {type: string, maxLength: 63, pattern: "^[a-z]([-a-z0-9]*[a-z0-9])?$"}
                    categories:
                      description: Groups of kinds, such as `all`, that kubectl lists it with.
                      type: array
                      maxItems: 32
                      x-kubernetes-list-type: set
                      items: {type: string, maxLength: 63, pattern: "^[a-z]([-a-z0-9]*[a-z0-9])?$"}
                    additionalPrinterColumns:
                      description: The columns of `kubectl get`, in place of the usual ones.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        required: [name, type, jsonPath]
                        properties:
                          name: {type: string}
                          type: {type: string}
                          jsonPath: {type: string}
                    metadata:
                      description: Labels and annotations for the kind's CRD.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                resources:
                  description: The nodes, each with an id and a template or an externalRef.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [id]
                    x-kubernetes-validations:
                      - rule: has(self.template) != has(self.externalRef)
                        message: exactly one of template or externalRef must be provided
                    properties:
                      id:
                        description: The name by which expressions read the node, in lowerCamelCase.
                        type: string
                      template:
                        description: The object to make. Any value may hold ${expressions}.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalRef:
                        description: An existing object to read, or a selector of several.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        required: [apiVersion, kind, metadata]
                        properties:
                          apiVersion: {type: string}
                          kind: {type: string}
                          metadata:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                              - rule: has(self.name) != has(self.selector)
                                message: exactly one of name or selector must be provided
                            properties:
                              name: {type: string, minLength: 1}
                              namespace: {type: string}
                              selector: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      readyWhen:
                        description: Conditions that must all hold before the node's dependents start.
                        type: array
                        items: {type: string}
                      includeWhen:
                        description: Conditions that must all hold for the node to exist.
                        type: array
                        items: {type: string}
                      forEach:
                        description: Makes a collection. Each entry names a variable and its list.
                        type: array
                        items:
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          additionalProperties: {type: string}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: graphrevisions.internal.kro.run
spec:
  group: internal.kro.run
  scope: Cluster
  names:
    kind: GraphRevision
    plural: graphrevisions
    singular: graphrevision
    shortNames: [gr]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      selectableFields:
        - jsonPath: .spec.snapshot.name
      additionalPrinterColumns:
        - {name: RGD, type: string, jsonPath: .spec.snapshot.name, priority: 1}
        - {name: Revision, type: integer, jsonPath: .spec.revision}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The spec of a ResourceGraphDefinition, as one accepted edit left it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [revision, snapshot]
              x-kubernetes-validations:
                - {rule: self == oldSelf, message: spec is immutable}
              properties:
                revision: {type: integer, format: int64, minimum: 1}
                snapshot:
                  type: object
                  required: [name, generation, spec]
                  properties:
                    name: {type: string}
                    generation: {type: integer, format: int64}
                    spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
