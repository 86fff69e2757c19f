apiVersion: v1
kind: Service
metadata:
  {{- include "stackdiag.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  selector:
    {{- include "stackdiag.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
