package plan

import (
	"slices"
	"testing"

	"stackdiag/diagnose/report"
)

func TestAValueThatMeansSomethingToTheCLILeavesItsStepToAPerson(t *testing.T) {
	for name, safe := range map[string]bool{
		"node-role": true, "a b $(x)": true, `[{"Description":"see https://wiki.example"}]`: true,
		"": false, "--force": false, " -x": false, "file:///etc/passwd": false, "fileb://key": false, "Name@=file://x": false, "a\nb": false, "a\u202eb": false,
	} {
		step := Complete(report.Step{Confirm: true, Actions: []report.Action{{Run: AWS{"eu-west-1"}.Command("iam delete-role", Flag("role-name", name))}}})
		if scripted := len(step.Commands) == 1 && len(step.Actions) == 1; scripted != safe {
			t.Errorf("%q: commands = %q", name, step.Commands)
		}
	}
}

func TestOrder(t *testing.T) {
	step := func(name string, phase Phase, asks bool, frees, after string) Step {
		return Step{Step: report.Step{Summary: name, Confirm: asks, Commands: []report.Command{{"true"}}}, Phase: phase, Frees: []string{frees}, After: []string{after}}
	}
	var got []string
	for _, s := range Order([]Step{
		step("retry", Finish, false, "-", ""),
		step("delete the group that a person must free", Remove, true, "vpc", "sg-2"),
		Manual("a person", "sg-2"),
		step("delete the group", Remove, true, "vpc", "sg-1"),
		step("revoke", Revoke, true, "sg-1", ""),
		step("grant", Grant, true, "sg-1", ""),
		step("sweep", Sweep, false, "sg-1", ""),
	}) {
		got = append(got, s.Summary)
	}
	if want := []string{"sweep", "grant", "revoke", "delete the group", "a person", "delete the group that a person must free", "retry"}; !slices.Equal(got, want) {
		t.Errorf("order = %q\nwant    %q", got, want)
	}
}
