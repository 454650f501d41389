{{- $metadata := include "reaper.metadata" (list . "pass" "karpenter-reaper") }}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "reaper.metadata" (list . "pass" .Values.serviceAccount.name) | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: karpenter-reaper
  labels:
    {{- include "reaper.labels" (list . "pass") | nindent 4 }}
rules:
  # Its UID tells this management cluster from any other.
  - apiGroups: ['']
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs:
      - get
      - list
      - watch
      {{- /* Also in a dry run, which takes the finalizers of earlier real runs off deleting clusters. */}}
      {{- if .Values.settings.finalizer }}
      - patch
      {{- end }}
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes]
    verbs:
      - list
      - watch
      {{- if .Values.settings.unstick }}
      - patch
      {{- end }}
  # Whether a hosted cluster's API is served here, and whether the controllers run that its teardown waits for.
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [kube-apiserver, cluster-api, capi-provider, karpenter-operator, karpenter]
    verbs: [get]
  - apiGroups: [karpenter-reaper.io]
    resources: [clusterrecords]
    verbs: [get, list, watch, create, patch, delete]
  # An event goes in its HostedCluster's namespace, which can be any.
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: karpenter-reaper
  labels:
    {{- include "reaper.labels" (list . "pass") | nindent 4 }}
{{ include "reaper.binding" (list . "ClusterRole" "karpenter-reaper" .Values.serviceAccount.name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $metadata | nindent 2 }}
# RBAC cannot limit `create` to a name.
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karpenter-reaper, karpenter-reaper-schedule]
    verbs: [get, update]
  # The watcher's heartbeat. In deployment mode the watcher is in the same pod.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karpenter-reaper-watch]
    verbs: {{ eq .Values.mode "deployment" | ternary "[get, update]" "[get]" }}
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [create]
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [karpenter-reaper-results]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $metadata | nindent 2 }}
{{ include "reaper.binding" (list . "Role" "karpenter-reaper" .Values.serviceAccount.name) }}
