{{/*
Objects have fixed names, whatever the release is called. The ledger is cluster-wide and the Lease is not, so a second
release must not work beside the first: Helm refuses it, because the ClusterRole is taken.
*/}}

{{/*
Selects pods. Takes (list $ COMPONENT).
Select no other object by `instance`: on those, Argo CD rewrites that label to the Application's name.
*/}}
{{- define "reaper.selector" -}}
app.kubernetes.io/name: karpenter-reaper
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* A version as a label's value or an image's tag. Neither takes the + of 1.0.0+site.1, and a label takes 63 characters. */}}
{{- define "reaper.plainVersion" -}}
{{- regexReplaceAll `[^\w.-]` . "_" | trunc 63 | trimAll "._-" }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "reaper.labels" -}}
{{- $ := first . -}}
{{ include "reaper.selector" . }}
app.kubernetes.io/version: {{ include "reaper.plainVersion" $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ include "reaper.plainVersion" (printf "%s-%s" $.Chart.Name $.Chart.Version) | quote }}
{{- end }}

{{/* Name, namespace and labels. Takes (list $ COMPONENT NAME), and optionally more labels. */}}
{{- define "reaper.metadata" -}}
{{- $ := first . -}}
{{- $labels := include "reaper.labels" (slice . 0 2) | fromYaml -}}
name: {{ index . 2 | quote }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- merge $labels (slice . 3 | first | default dict) | toYaml | nindent 2 }}
{{- end }}

{{/* The component that serves the metrics, or nothing. */}}
{{- define "reaper.server" -}}
{{- if eq .Values.mode "deployment" }}pass{{ else if .Values.exporter.enabled }}exporter{{ end }}
{{- end }}

{{/* Whether to add a Prometheus Operator object. Takes (list $ ENABLED KIND). */}}
{{- define "reaper.monitors" -}}
{{- $enabled := index . 1 | toString -}}
{{- $known := (first .).Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" (last .)) -}}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") $known) }}true{{ end }}
{{- end }}

{{/* Helm reads a number in a values file as a float, and would print 123456789012 as 1.23456789012e+11. */}}
{{- define "reaper.text" -}}
{{- if kindIs "float64" . }}{{ int64 . }}{{ else }}{{ . }}{{ end }}
{{- end }}

{{- define "reaper.image" -}}
{{- with .Values.image -}}
{{- if .digest -}}
{{ .repository }}@{{ .digest }}
{{- else -}}
{{ .repository }}:{{ include "reaper.text" (.tag | default (include "reaper.plainVersion" $.Chart.AppVersion)) }}
{{- end }}
{{- end }}
{{- end }}

{{/* The body of a binding. Takes (list $ ROLE_KIND ROLE SERVICE_ACCOUNT). */}}
{{- define "reaper.binding" -}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 1 }}
  name: {{ index . 2 }}
subjects:
  - kind: ServiceAccount
    name: {{ index . 3 | quote }}
    namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}
