{{- define "argseal.labels" -}}
app.kubernetes.io/name: argseal
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* The keys that the chart adds to the config. A change to any of them needs a restart. */}}
{{- define "argseal.settings" -}}
listen: "0.0.0.0:{{ .Values.port }}"
reload: watch
master_key_file: master_key
{{- if eq .Values.store "embedded" }}
data_dir: /var/lib/argseal/data
{{- else }}
{{ .Values.store }}: {{ merge (dict "url" "${file:store_url}") .Values.storeOptions | toJson }}
{{- end }}
{{- with .Values.metricsPort }}
metrics: {listen: "0.0.0.0:{{ . }}"}
{{- end }}
{{- end }}
