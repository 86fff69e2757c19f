package scenario_test

import (
	"testing"

	"stackdiag/internal/scenario"
	"stackdiag/internal/sim"
)

func TestDemoStacksEndAsStaged(t *testing.T) {
	a := sim.New().Account(scenario.AccountID, scenario.Region)
	scenario.Demo(a)
	want := map[string]string{
		scenario.FoundingStack: "DELETE_FAILED", "eksctl-batch-nodegroup-spot": "DELETE_FAILED", "eksctl-preview-cluster": "DELETE_FAILED",
		"eksctl-ml-karpenter": "DELETE_FAILED", "eksctl-ml-cluster": "DELETE_FAILED", "billing-v1": "DELETE_FAILED",
		"search-eks": "UPDATE_ROLLBACK_FAILED", "thumbnails": "DELETE_IN_PROGRESS", "legacy-network": "CREATE_COMPLETE",
	}
	for name, status := range want {
		if got := a.FindStack(name).Status; got != status {
			t.Errorf("%s is %s, want %s", name, got, status)
		}
	}
}
