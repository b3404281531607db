{{- $config := required "config is missing; pass your file with --set-file config=argseal.yaml" .Values.config }}
{{- with regexFind "(?m)^(listen|tls|reload|master_key|master_key_file|data_dir|postgres|redis|metrics) *:" $config }}
{{- fail (printf "the config has %s which the chart decides; remove it, and see values.yaml" .) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "argseal.labels" . | nindent 4 }}
data:
  {{- /* The chart's keys come last, so that a fault's line is the line in your file. */}}
  argseal.yaml: {{ printf "%s\n%s\n" $config (include "argseal.settings" .) | toJson }}
