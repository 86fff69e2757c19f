package fact

// Upgrade holds the options of the cluster and kubeconfig topics.
type Upgrade struct {
	// TargetVersion is the Kubernetes version to upgrade to. Empty is the next minor version.
	TargetVersion string `json:"target_version,omitempty"`
}
