{{- $embedded := eq .Values.store "embedded" }}
{{- if and $embedded (gt (int .Values.replicas) 1) }}
{{- fail "the embedded store serves one replica; for several, set store to postgres or redis" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "argseal.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $embedded }}
    type: Recreate
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {{- include "argseal.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "argseal.labels" . | nindent 8 }}
      annotations: {{ merge (dict "checksum/settings" (include "argseal.settings" . | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      # A stop waits for approved calls that are being forwarded.
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "argseal.labels" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: argseal
          image: {{ required "image is missing; push the release's image to your registry, and pass --set image=NAME:TAG" .Values.image | quote }}
          ports:
            - {name: http, containerPort: {{ .Values.port }}}
            {{- with .Values.metricsPort }}
            - {name: metrics, containerPort: {{ . }}}
            {{- end }}
          # The first start after an upgrade may have a large store to convert.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # The Service needs a moment to stop sending requests here.
            preStop:
              sleep: {seconds: 5}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/argseal, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $embedded }}
            - {name: data, mountPath: /var/lib/argseal}
            {{- end }}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: {{ .Release.Name }}}
              - secret: {name: {{ .Values.secretName | quote }}}
        - {name: tmp, emptyDir: {}}
        {{- if $embedded }}
        - name: data
          persistentVolumeClaim: {claimName: {{ .Release.Name }}}
        {{- end }}
