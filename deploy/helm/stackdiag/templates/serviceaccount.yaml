{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- set (include "stackdiag.metadata" . | fromYaml) "name" (include "stackdiag.serviceAccount" .) | toYaml | nindent 2 }}
  {{- $annotations := deepCopy .Values.serviceAccount.annotations }}
  {{- with .Values.serviceAccount.roleArn }}{{ $_ := set $annotations "eks.amazonaws.com/role-arn" . }}{{ end }}
  annotations: {{ toJson $annotations }}
automountServiceAccountToken: false
{{- else if .Values.serviceAccount.roleArn }}
{{- fail "serviceAccount.roleArn needs serviceAccount.create; annotate your own service account instead" }}
{{- end }}
