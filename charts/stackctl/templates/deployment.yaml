apiVersion: apps/v1
kind: Deployment
metadata:
  name: stackctl
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: stackctl}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stackctl}
    spec:
      serviceAccountName: stackctl
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ .Values.image | quote }}
          args:
            - controller
            - --leader-elect
            - --listen=:8080
            - --namespace={{ .Release.Namespace }}
            {{- range .Values.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
