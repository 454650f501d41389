{{/*
A pod's labels and annotations. Takes (list $ COMPONENT).
No version: `release --stop` finds pods by all of these labels, and must find one from before an upgrade.
*/}}
{{- define "reaper.podMetadata" -}}
{{- $ := first . -}}
labels:
  {{- merge (include "reaper.selector" . | fromYaml) $.Values.podLabels | toYaml | nindent 2 }}
annotations:
  {{- merge (dict "checksum/settings" (include "reaper.settings" $ | sha256sum)) $.Values.podAnnotations | toYaml | nindent 2 }}
{{- end }}

{{/* What every pod has. No user or group ID: OpenShift assigns them, and elsewhere the image's apply. */}}
{{- define "reaper.pod" -}}
enableServiceLinks: false
automountServiceAccountToken: true
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* What every container has. */}}
{{- define "reaper.container" -}}
name: karpenter-reaper
image: {{ include "reaper.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{/* The mounted file is the installed settings, so a pod has no more to inherit. */}}
{{- define "reaper.settingsArgs" -}}
- --config=/etc/karpenter-reaper/config.yaml
- --no-inherit
- --namespace={{ .Release.Namespace }}
{{- end }}

{{- define "reaper.settingsMount" -}}
- name: settings
  mountPath: /etc/karpenter-reaper
  readOnly: true
{{- end }}

{{- define "reaper.settingsVolume" -}}
- name: settings
  configMap:
    name: karpenter-reaper
{{- end }}

{{/* The port and probes of a container that runs `serve`. */}}
{{- define "reaper.serving" -}}
ports:
  - name: http
    containerPort: 8080
readinessProbe:
  httpGet:
    path: /readyz
    port: http
  timeoutSeconds: 5
livenessProbe:
  httpGet:
    path: /healthz
    port: http
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
{{- end }}
