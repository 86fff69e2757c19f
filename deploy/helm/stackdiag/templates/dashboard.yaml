{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $own := dict "name" (print (include "stackdiag.name" .) "-dashboard") "labels" (deepCopy .Values.dashboard.labels) }}
  {{- merge $own (include "stackdiag.metadata" . | fromYaml) | toYaml | nindent 2 }}
  annotations: {{ toJson .Values.dashboard.annotations }}
data:
  stackdiag.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
