{{- range $namespace, $subjects := .Values.tenants }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stackctl-instances-edit
  namespace: {{ quote $namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stackctl-instances-edit}
subjects: {{ toJson $subjects }}
{{- end }}
