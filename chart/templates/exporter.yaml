{{- if eq (include "reaper.server" .) "exporter" }}
{{- $metadata := include "reaper.metadata" (list . "exporter" "karpenter-reaper-exporter") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- $metadata | nindent 2 }}
  annotations:
    {{- include "reaper.lastWave" . | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels:
      {{- include "reaper.selector" (list . "exporter") | nindent 6 }}
  template:
    metadata:
      {{- include "reaper.podMetadata" (list . "exporter") | nindent 6 }}
    spec:
      {{- include "reaper.pod" . | nindent 6 }}
      serviceAccountName: karpenter-reaper-exporter
      containers:
        - {{ include "reaper.container" . | indent 10 | trim }}
          args:
            - serve
            {{- include "reaper.settingsArgs" . | nindent 12 }}
            - --listen=:8080
          {{- include "reaper.serving" . | nindent 10 }}
          resources:
            {{- toYaml .Values.exporter.resources | nindent 12 }}
          volumeMounts:
            {{- include "reaper.settingsMount" . | nindent 12 }}
      volumes:
        {{- include "reaper.settingsVolume" . | nindent 8 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $metadata | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [karpenter-reaper-results]
    verbs: [get]
  {{- if include "reaper.watches" . }}
  # The watcher's heartbeat. RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karpenter-reaper-watch]
    verbs: [get, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $metadata | nindent 2 }}
{{ include "reaper.binding" (list . "Role" "karpenter-reaper-exporter" "karpenter-reaper-exporter") }}
{{- if include "reaper.watches" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: karpenter-reaper-exporter
  labels:
    {{- include "reaper.labels" (list . "exporter") | nindent 4 }}
rules:
  - apiGroups: ['']
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs: [list, watch]
  - apiGroups: [karpenter-reaper.io]
    resources: [clusterrecords]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: karpenter-reaper-exporter
  labels:
    {{- include "reaper.labels" (list . "exporter") | nindent 4 }}
{{ include "reaper.binding" (list . "ClusterRole" "karpenter-reaper-exporter" "karpenter-reaper-exporter") }}
{{- end }}
{{- end }}
