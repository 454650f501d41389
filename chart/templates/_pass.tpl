{{/* The spec of a pod that talks to AWS. Takes (list $ COMMAND). */}}
{{- define "reaper.passPod" -}}
{{- $ := first . -}}
{{- $command := last . -}}
{{ include "reaper.pod" $ }}
serviceAccountName: {{ $.Values.serviceAccount.name | quote }}
{{- /* A pass needs up to 20 s to store its results after it is stopped. */}}
terminationGracePeriodSeconds: {{ add (include "reaper.timeoutSeconds" $) 30 }}
containers:
  - {{ include "reaper.container" $ | indent 4 | trim }}
    args:
      - {{ $command }}
      {{- include "reaper.settingsArgs" $ | nindent 6 }}
      {{- if eq $.Values.mode "deployment" }}
      - {{ print "--schedule=" $.Values.schedule | quote }}
      {{- end }}
      {{- if eq $command "reap" }}
      - {{ printf "--started-by=CRON_TZ=%s %s" ($.Values.cronJob.timeZone | default "UTC") $.Values.schedule | quote }}
      {{- end }}
      {{- if eq $command "serve" }}
      - --listen=:8080
    {{- include "reaper.serving" $ | nindent 4 }}
      {{- end }}
    env:
      {{- include "reaper.passEnv" $ | nindent 6 }}
    resources:
      {{- toYaml $.Values.resources | nindent 6 }}
    volumeMounts:
      {{- include "reaper.settingsMount" $ | nindent 6 }}
      {{- range include "reaper.passVolumes" $ | fromYamlArray }}
      - name: {{ .name }}
        mountPath: /var/run/karpenter-reaper/{{ .name }}
        readOnly: true
      {{- end }}
volumes:
  {{- include "reaper.settingsVolume" $ | nindent 2 }}
  {{- include "reaper.passVolumes" $ | nindent 2 }}
{{- end }}

{{/*
Each is mounted at /var/run/karpenter-reaper/NAME. Secrets are optional: without its credentials or a peer, a pass
deletes nothing but still lifts the teardown gate in time, which a pod that cannot start would not.
*/}}
{{- define "reaper.passVolumes" -}}
{{- if .Values.aws.roleArn }}
- name: aws
  projected:
    sources:
      - serviceAccountToken:
          path: token
          audience: {{ include "reaper.audience" . | quote }}
          expirationSeconds: 3600
{{- else if .Values.aws.credentialsFileKey }}
- name: aws
  secret:
    secretName: {{ .Values.aws.existingSecret | quote }}
    optional: true
    items:
      - key: {{ .Values.aws.credentialsFileKey | quote }}
        path: credentials
{{- end }}
{{- if or .Values.trustedCA.inject .Values.trustedCA.configMap }}
- name: trusted-ca
  configMap:
    name: {{ .Values.trustedCA.configMap | default "karpenter-reaper-trusted-ca" | quote }}
    items:
      - key: {{ .Values.trustedCA.inject | ternary "ca-bundle.crt" .Values.trustedCA.key | quote }}
        path: ca-bundle.crt
{{- end }}
{{- with .Values.peers }}
- name: peers
  projected:
    sources:
      {{- range . }}
      - secret:
          name: {{ .secretName | quote }}
          optional: true
          items:
            - key: {{ .key | default "kubeconfig" | quote }}
              path: {{ include "reaper.peerFile" . | quote }}
      {{- end }}
{{- end }}
{{- end }}

{{- define "reaper.audience" -}}
{{- $openShift := .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{ .Values.aws.audience | default ($openShift | ternary "openshift" "sts.amazonaws.com") }}
{{- end }}

{{/* extraEnv replaces a variable of the same name, since server-side apply refuses duplicates. */}}
{{- define "reaper.passEnv" -}}
{{- $aws := .Values.aws -}}
{{- $dir := "/var/run/karpenter-reaper" -}}
{{- /* Without this, a pod whose own credentials are missing would try the node's role. */ -}}
{{- $plain := dict "AWS_EC2_METADATA_DISABLED" "true" "AWS_REGION" $aws.region -}}
{{- with .Values.proxy -}}
  {{- $plain = merge $plain (dict "HTTPS_PROXY" .httpsProxy "HTTP_PROXY" .httpProxy "NO_PROXY" .noProxy) -}}
{{- end -}}
{{- if or .Values.trustedCA.inject .Values.trustedCA.configMap -}}
  {{- $_ := set $plain "NODE_EXTRA_CA_CERTS" (print $dir "/trusted-ca/ca-bundle.crt") -}}
{{- end -}}
{{- $env := dict -}}
{{- if $aws.roleArn -}}
  {{- $plain = merge $plain (dict "AWS_ROLE_ARN" $aws.roleArn "AWS_WEB_IDENTITY_TOKEN_FILE" (print $dir "/aws/token")) -}}
{{- else if $aws.credentialsFileKey -}}
  {{- $_ := set $plain "AWS_SHARED_CREDENTIALS_FILE" (print $dir "/aws/credentials") -}}
{{- else if $aws.existingSecret -}}
  {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" "AWS_SESSION_TOKEN" -}}
    {{- $reference := dict "name" $aws.existingSecret "key" . "optional" true -}}
    {{- $_ := set $env . (dict "name" . "valueFrom" (dict "secretKeyRef" $reference)) -}}
  {{- end -}}
{{- end -}}
{{- range $name, $value := $plain -}}
  {{- if $value }}{{ $_ := set $env $name (dict "name" $name "value" $value) }}{{ end -}}
{{- end -}}
{{- range .Values.extraEnv }}{{ $_ := unset $env .name }}{{ end -}}
{{- $list := list -}}
{{- range $env }}{{ $list = append $list . }}{{ end -}}
{{ concat $list (.Values.extraEnv | default list) | toYaml }}
{{- end }}
