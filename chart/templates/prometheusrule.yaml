{{- $options := .Values.prometheusRule }}
{{- $groups := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- $names := list }}
{{- range $group := $groups }}
  {{- $rules := list }}
  {{- range .rules }}
    {{- $names = append $names .alert }}
    {{- /* The rules aggregate the namespace away, and an AlertmanagerConfig routes only alerts of its own namespace. */}}
    {{- $_ := merge .labels $options.alertLabels (dict "namespace" $.Release.Namespace) }}
    {{- $_ := set .annotations "description" (replace "-n karpenter-reaper" (printf "-n %s" $.Release.Namespace) .annotations.description) }}
    {{- if $options.runbookUrl }}
      {{- $_ := set .annotations "runbook_url" (printf "%s#%s" $options.runbookUrl (lower .alert)) }}
    {{- end }}
    {{- if not (has .alert $options.disabled) }}{{ $rules = append $rules . }}{{ end }}
  {{- end }}
  {{- $_ := set $group "rules" $rules }}
{{- end }}
{{- range $options.disabled }}
  {{- if not (has . $names) }}
    {{- fail (printf "prometheusRule.disabled: there is no alert %s. The alerts are %s." . (join ", " $names)) }}
  {{- end }}
{{- end }}
{{- if include "reaper.monitors" (list . $options.enabled "PrometheusRule") }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "reaper.metadata" (list . "metrics" "karpenter-reaper" $options.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
