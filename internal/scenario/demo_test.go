package scenario_test

import (
	"testing"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/report"
	"stackdiag/internal/scenario"
	"stackdiag/internal/sim"
)

func TestTheDemoShowsWhatItMeansTo(t *testing.T) {
	w := newWorld(t)
	scenario.Demo(w.Account)
	troubled := map[string]report.Code{
		scenario.FoundingStack: byRule, "eksctl-batch-nodegroup-spot": "interface-leaked", "eksctl-preview-cluster": ofBalancer,
		"eksctl-ml-karpenter": "role-in-instance-profile", "eksctl-ml-cluster": ofInstance, "billing-v1": "needed-by-retained",
		"search-eks": "rollback-failed", "thumbnails": "release-pending", "legacy-network": "export-in-use",
		"webhooks": "release-pending", "load-test": "retry",
	}
	for _, s := range w.Stacks.All() {
		want, found := troubled[s.Name]
		if !found {
			want = "clear"
		}
		if r := w.diagnoseWarily(about(s)); r.Lead() != want {
			t.Errorf("want %s:\n%s", want, summary(r))
		}
	}
	if r := w.diagnose(preflight(w.FindStack("eksctl-payments-nodegroup-general"))); r.Problem != report.PreflightBlocked || r.Lead() != byRule {
		t.Errorf("want a preflight blocked by a rule:\n%s", summary(r))
	}
}

func TestTheFoundingIncident(t *testing.T) {
	for _, region := range []string{scenario.Region, "cn-north-1", "us-gov-west-1"} {
		t.Run(region, func(t *testing.T) {
			w := newWorld(t)
			w.Account = sim.New().Account(scenario.AccountID, region)
			founding := scenario.Founding(w.Account)
			w.stack = founding.Old.Stack
			w.idleRules(founding.Rules...).ownedBy(founding.DatabaseStack)
			w.keeps(founding.Database, founding.Database.Interfaces, founding.New.Group)
			r := w.diagnoseWarily(fact.Request{Topic: fact.TopicStack, Target: scenario.FoundingStack})
			w.expectFindings(r, report.Blocked)
			w.cure(r, shell{account: w.Account})
		})
	}
}
