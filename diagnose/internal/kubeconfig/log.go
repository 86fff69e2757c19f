package kubeconfig

import (
	"fmt"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/report"
)

func logRef(in *inquiry.Inquiry) report.Ref {
	ref := report.Ref{Type: "Local::Log", ID: in.Request.Upgrade.Log}
	if ref.ID == "-" {
		ref.ID = "on standard input"
	}
	return ref
}

func explainLog(in *inquiry.Inquiry) error {
	logged, known := inquiry.Need(in, fact.LoggedErrors, "")
	if !known {
		return fmt.Errorf("could not read the log: %s", in.Answer(fact.LoggedErrors.About("")).Detail)
	}
	ref := logRef(in)
	if len(logged) == 0 {
		in.Find(report.Finding{
			Code: "exec-log-unrecognised", Severity: report.Warning, Resource: ref,
			Message: "The log has none of the known errors about credential plugins. If it shows a failure, the cause is something else.",
		})
	}
	planned := map[string]bool{}
	for _, entry := range logged {
		code, meaning, remedy := explain(entry)
		in.Find(report.Finding{Code: code, Severity: report.Blocker, Resource: ref, Message: fmt.Sprintf("Line %d of the log: %s", entry.Line, meaning)})
		if !planned[remedy] {
			planned[remedy] = true
			in.Plan(plan.Manual("Where the log was written: " + remedy))
		}
	}
	return nil
}

func explain(e fact.LoggedError) (code report.Code, meaning, remedy string) {
	const (
		upgradePlugin = "upgrade the credential plugin; in a pipeline, rebuild its image. " + currentPlugins
		upgradeClient = "upgrade the client, or ask for " + group + beta + " in the exec block."
		setVersion    = "set apiVersion to " + group + "%s in the kubeconfig or the provider's exec block."
	)
	switch {
	case e.Kind == fact.LogInvalidVersion && e.Configured == alpha:
		return "exec-config-stale", "the configuration is stale. It asks for ExecCredential v1alpha1, which the client refused before any plugin ran.",
			fmt.Sprintf(setVersion, beta)
	case e.Kind == fact.LogInvalidVersion && e.Configured == stable, e.Kind == fact.LogUnknownReply && e.Returned == stable:
		return "exec-client-stale", "the client is stale. It does not know ExecCredential v1, which came with Kubernetes 1.22.", upgradeClient
	case e.Kind == fact.LogUnknownReply && e.Returned == alpha:
		return "exec-plugin-stale", "the plugin is stale, and the configuration is not. It answered with ExecCredential v1alpha1, which the client no longer knows.",
			upgradePlugin
	case e.Kind == fact.LogVersionsDiffer && older(e.Returned, e.Configured):
		return "exec-plugin-stale", fmt.Sprintf("the plugin is stale. Asked for ExecCredential %s, it answered with %s.", e.Configured, e.Returned), upgradePlugin
	case e.Kind == fact.LogVersionsDiffer:
		return "exec-config-stale", fmt.Sprintf("the configuration is stale. It asks for ExecCredential %s, and the plugin answered with %s.", e.Configured, e.Returned),
			fmt.Sprintf(setVersion, e.Returned)
	case e.Kind == fact.LogInteractiveMode:
		return "exec-config-invalid", "the configuration asks for ExecCredential v1 without interactiveMode, which v1 requires.",
			`add "interactiveMode: IfAvailable" to the exec block.`
	case e.Kind == fact.LogPluginMissing:
		return "exec-plugin-missing", "the client could not find the credential plugin.", "install the credential plugin, or put it on PATH."
	default:
		return "exec-config-invalid", fmt.Sprintf("the client does not know ExecCredential %s%s.", e.Configured, e.Returned), fmt.Sprintf(setVersion, beta)
	}
}
