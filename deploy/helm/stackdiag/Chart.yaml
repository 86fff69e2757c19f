apiVersion: v2
name: stackdiag
description: Finds stuck CloudFormation stacks, names what blocks them, and exports it to Prometheus.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
