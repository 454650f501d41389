{{- /* Mistakes that span several values, for which the schema could give no readable message. */ -}}
{{- $eksRole := get (.Values.serviceAccount.annotations | default dict) "eks.amazonaws.com/role-arn" -}}
{{- if gt (list .Values.aws.roleArn .Values.aws.existingSecret $eksRole | compact | len) 1 -}}
  {{- fail "Set only one of aws.roleArn, aws.existingSecret and the eks.amazonaws.com/role-arn annotation." -}}
{{- end -}}
{{- if and .Values.aws.credentialsFileKey (not .Values.aws.existingSecret) -}}
  {{- fail "aws.credentialsFileKey needs aws.existingSecret." -}}
{{- end -}}
{{- if and .Values.serviceAccount.annotations (not .Values.serviceAccount.create) -}}
  {{- fail "serviceAccount.annotations needs serviceAccount.create. Annotate your own service account yourself." -}}
{{- end -}}
{{- if and .Values.trustedCA.inject .Values.trustedCA.configMap -}}
  {{- fail "Set only one of trustedCA.inject and trustedCA.configMap." -}}
{{- end -}}
{{- if and .Values.cronJob.timeZone (eq .Values.mode "deployment") -}}
  {{- fail "cronJob.timeZone does nothing in deployment mode. Start the schedule with CRON_TZ=ZONE." -}}
{{- end -}}
{{- if and (eq .Values.mode "cronjob") (regexMatch "^(CRON_)?TZ=" .Values.schedule) -}}
  {{- fail "Kubernetes takes no time zone in a CronJob's schedule. Set cronJob.timeZone instead." -}}
{{- end -}}
{{- if and (eq .Values.mode "cronjob") (gt (regexSplit " +" .Values.schedule -1 | len) 5) -}}
  {{- fail "A CronJob's schedule has five fields. Only deployment mode takes seconds." -}}
{{- end -}}
{{- range .Values.extraEnv -}}
  {{- $values := dict "DRY_RUN" "dryRun" "FINALIZER" "settings.finalizer" "UNSTICK" "settings.unstick" "TIMEOUT" "settings.timeout" "SCHEDULE" "schedule" "WATCH" "exporter.watch" -}}
  {{- $value := get $values (trimPrefix "KARPENTER_REAPER_" .name) -}}
  {{- if and $value (hasPrefix "KARPENTER_REAPER_" .name) -}}
    {{- fail (printf "Set %s instead of %s in extraEnv: other objects depend on it." $value .name) -}}
  {{- end -}}
{{- end -}}
{{- if hasKey (.Values.prometheusRule.alertLabels | default dict) "severity" -}}
  {{- fail "prometheusRule.alertLabels cannot set severity: each alert has its own." -}}
{{- end -}}
{{- /* The command refuses these too, but only once a pod starts, and then no pass runs. */ -}}
{{- if gt (include "reaper.timeoutSeconds" . | int64) 1728000 -}}
  {{- fail "settings.timeout is at most 20d." -}}
{{- end -}}
{{- if has (.Values.settings.autoAdopt | default "" | trim | lower) (list "true" "false" "yes" "no" "on" "off") -}}
  {{- fail "settings.autoAdopt is a tag, as KEY or KEY=VALUE. An empty string turns it off." -}}
{{- end -}}
{{- range $key, $globs := pick (include "reaper.settings" . | fromYaml) "ignore" "enforce" -}}
  {{- range kindIs "slice" $globs | ternary $globs (list $globs) -}}
    {{- $mistakes := `(^|,)[-!]|\.\*|(^|,)\[[^\]]*\]?(,|$)|^[^[]*\]|^[^{]*\}|\{[^},]*\}|\{[^}]*$|\[[^\]]*$|[^\w.*?/![\]{},:@=-]` -}}
    {{- if regexMatch $mistakes (regexReplaceAll `\s*[,\n]\s*` (trim .) ",") -}}
      {{- fail (printf "settings.%s cannot have %q. Write globs such as ci-*, and in a YAML list put a space after each dash." $key .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if not (has (get .Values.settings "massDisappearance") (list "" nil)) -}}
  {{- fail "Remove settings.massDisappearance (with --reuse-values, add --set-string settings.massDisappearance=): settings.leakLimit, which is on by default, has taken its place." -}}
{{- end -}}
{{- if and .Values.settings.react (ne .Values.mode "deployment") -}}
  {{- fail "settings.react needs mode: deployment. The pod that watches beside a CronJob cannot delete." -}}
{{- end -}}
{{- /* Only Helm itself has a cluster to look in. */ -}}
{{- if .Values.argoCD -}}
  {{- if lookup "v1" "Namespace" "" "kube-system" -}}
    {{- fail "argoCD is for Argo CD alone. In a Helm release it would leave our finalizers on after helm uninstall." -}}
  {{- end -}}
{{- end -}}
