apiVersion: v1
kind: ServiceAccount
metadata:
  name: stackctl
  namespace: {{ .Release.Namespace | quote }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
---
# What the controller needs for itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackctl
rules:
  - apiGroups: [stackctl.dev, kro.run]
    resources: ["*"]
    verbs: [get, list, watch, patch]
  - apiGroups: [internal.kro.run]
    resources: [graphrevisions, graphrevisions/status]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch, create, update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [services.k8s.aws]
    resources: [iamroleselectors]
    verbs: [list]
---
# What it needs for the objects in stacks. A definition may hold any kind, so this is wide; it can
# be cut down to the kinds in use.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackctl-objects
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles]
    verbs: [bind, escalate]
---
# Whoever may edit a namespace may have stacks in it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackctl-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [stackctl.dev]
    resources: [resourcegraphs]
    verbs: [get, list, watch, create, update, patch, delete]
---
# For tenants, with a RoleBinding. They are not aggregated: bound in the whole cluster, the first
# would allow writing definitions too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackctl-instances-edit
rules:
  - apiGroups: {{ toJson .Values.instanceGroups }}
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackctl-instances-view
rules:
  - apiGroups: {{ toJson .Values.instanceGroups }}
    resources: ["*"]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stackctl
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stackctl}
subjects:
  - {kind: ServiceAccount, name: stackctl, namespace: {{ .Release.Namespace | quote }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stackctl-objects
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stackctl-objects}
subjects:
  - {kind: ServiceAccount, name: stackctl, namespace: {{ .Release.Namespace | quote }} }
---
# Its records and its Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stackctl
  namespace: {{ .Release.Namespace | quote }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update, delete, deletecollection]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stackctl
  namespace: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stackctl}
subjects:
  - {kind: ServiceAccount, name: stackctl, namespace: {{ .Release.Namespace | quote }} }
