{{- if and (include "reaper.server" .) (include "reaper.monitors" (list . .Values.serviceMonitor.enabled "ServiceMonitor")) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "reaper.metadata" (list . "metrics" "karpenter-reaper" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- omit (include "reaper.selector" (list . "metrics") | fromYaml) "app.kubernetes.io/instance" | toYaml | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
