{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (include "stackdiag.metadata" . | fromYaml) (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "stackdiag.selector" . | nindent 6 }}
  endpoints:
    - port: http
      scheme: {{ include "stackdiag.scheme" . }}
      path: {{ print (include "stackdiag.prefix" .) "/metrics" | quote }}
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with .Values.serviceMonitor.basicAuth }}
      basicAuth: {{ toJson . }}
      {{- end }}
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{ toJson . }}
      {{- end }}
{{- end }}
