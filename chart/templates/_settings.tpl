{{/* Whether a pod watches HostedClusters. Under --reuse-values, exporter.watch may be missing. */}}
{{- define "reaper.watches" -}}
{{- $exporterWatches := and .Values.exporter.enabled (ne (toString .Values.exporter.watch) "false") -}}
{{- if or (eq .Values.mode "deployment") $exporterWatches }}true{{ end }}
{{- end }}

{{/* The settings file. */}}
{{- define "reaper.settings" -}}
{{- $settings := dict "dryRun" .Values.dryRun -}}
{{- range $key, $value := .Values.settings -}}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $settings $key $value }}{{ end -}}
{{- end -}}
{{- /* These take account IDs, which YAML reads as numbers. */ -}}
{{- range $key, $value := pick $settings "account" "enforce" -}}
  {{- with $value -}}
    {{- $texts := list -}}
    {{- range kindIs "slice" . | ternary . (list .) -}}
      {{- $texts = append $texts (include "reaper.text" .) -}}
    {{- end -}}
    {{- $_ := set $settings $key $texts -}}
  {{- end -}}
{{- end -}}
{{- if include "reaper.watches" . }}{{ $_ := set $settings "watch" true }}{{ end -}}
{{- /* So that doctor on a laptop knows that the passes watch. */ -}}
{{- if eq .Values.mode "deployment" }}{{ $_ := set $settings "schedule" .Values.schedule }}{{ end -}}
{{- with .Values.peers -}}
  {{- $files := list -}}
  {{- range $index, $peer := . -}}
    {{- $files = append $files (print "/var/run/karpenter-reaper/peers/" (include "reaper.peerFile" $peer)) -}}
  {{- end -}}
  {{- $_ := set $settings "peerKubeconfig" $files -}}
{{- end -}}
{{- /* checks.yaml lets it through only when it is empty, which is how --reuse-values clears a setting. */ -}}
{{ omit $settings "massDisappearance" | toYaml }}
{{- end }}

{{- define "reaper.peerFile" -}}
{{ .secretName }}/{{ .key | default "kubeconfig" }}
{{- end }}

{{/* The deadline of a pass, in whole seconds. */}}
{{- define "reaper.timeoutSeconds" -}}
{{- $units := dict "ms" 0.001 "s" 1 "m" 60 "h" 3600 "d" 86400 -}}
{{- $total := 0.0 -}}
{{- range regexFindAll "[0-9.]+[a-z]+" (.Values.settings.timeout | default "10m" | lower | nospace) -1 -}}
  {{- $total = addf $total (mulf (regexFind "[0-9.]+" .) (get $units (regexFind "[a-z]+" .))) -}}
{{- end -}}
{{ ceil $total | int64 }}
{{- end }}
