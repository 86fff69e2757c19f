package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/report"
)

const (
	day            = 24 * time.Hour
	rollbackWindow = 7 * day
	supportNotice  = 90 * day
)

// newest is the newest version that EKS offers.
func (c *check) newest() (newest minor, known bool) {
	versions, known := inquiry.Need(c.Inquiry, fact.ClusterVersions, "")
	for _, v := range versions {
		m, _ := minorOf(v.Version)
		newest = max(newest, m)
	}
	return newest, known && newest >= c.running
}

func (c *check) chooseTarget(wishes []wish) {
	newest, known := c.newest()
	why := "the next minor version"
	switch {
	case len(wishes) > 0 && wishes[0].role == "target":
		c.target, why = wishes[0].version, "from --target-version"
	case known && newest == c.running:
		c.target, why = c.running, "since EKS offers nothing newer"
	default:
		c.target = c.running + 1
	}
	c.Find(report.Finding{
		Code: "version-target", Severity: report.Note, Resource: c.ref(),
		Message: fmt.Sprintf("The running version is %s, from EKS. The checks are for an upgrade to %s, %s.", c.running, c.target, why),
	})
}

func (c *check) versions(wishes []wish) {
	if c.cluster.Status == "UPDATING" {
		return // The running version may be about to change, and clusterHealth keeps the verdict from being clear.
	}
	if w, found := c.templateWish(); found {
		wishes = append(wishes, w)
	}
	for _, w := range wishes {
		c.compare(w)
	}
}

func (c *check) compare(w wish) {
	f := report.Finding{Code: "version-configured", Severity: report.Note, Resource: c.ref()}
	both := fmt.Sprintf("The %s version is %s (%s) and the running version is %s (EKS).", w.role, w.text, w.source, c.running)
	newest, known := c.newest()
	switch {
	case w.open:
		f.Message = fmt.Sprintf("The configured version is left to eksctl (%s). The running version is %s (EKS).", w.source, c.running)
	case w.version < c.running:
		f.Code, f.Severity = "version-configured-lower", w.severity
		f.Message, f.Evidence = fmt.Sprintf("%s The %s one is lower.", both, w.role), c.whyLower(w)
		if w.severity != report.Note {
			c.instruct("Unless you mean to roll back, raise %s (%s) to %s, or to %s to upgrade.", w.text, w.source, c.running, c.running+1)
		}
	case w.version > c.running+1:
		f.Code, f.Severity = "version-step-too-large", w.severity
		f.Message = fmt.Sprintf("%s That is %d minor versions ahead, and EKS moves one at a time.", both, w.version-c.running)
		if w.severity != report.Note {
			c.instruct("Ask for %s (%s), upgrade the control plane, nodes and add-ons, and repeat until %s.", c.running+1, w.source, w.version)
		}
	case known && w.version > newest:
		f.Code, f.Severity = "version-not-offered", w.severity
		f.Message = fmt.Sprintf("%s EKS offers nothing newer than %s in %s.", both, newest, c.Region)
		c.instruct("Stay at %s (%s) until EKS offers %s.", c.running, w.source, w.version)
	case w.role == "target":
		return
	case w.version == c.running:
		f.Message = both + " They are equal, so applying it upgrades nothing."
	default:
		f.Message = both + " Applying it upgrades the cluster by one minor version."
	}
	if w.role == "configured" && strings.Count(w.text, ".") > 1 {
		f.Message += fmt.Sprintf(" EKS refuses a version with a patch number: give it %s, not %s.", w.version, w.text)
	}
	c.Find(f)
}

func (c *check) whyLower(w wish) []string {
	if w.severity == report.Note {
		return []string{"eksctl upgrades a cluster through the EKS API, so its stack usually lags. That is harmless unless you update the stack's Version."}
	}
	var evidence []string
	if w.version < 10 {
		evidence = append(evidence, fmt.Sprintf("%s is what YAML makes of an unquoted %[1]s0. Put the version in quotes.", w.text))
	}
	if w.version < c.running-1 {
		return append(evidence, "EKS refuses to go back by more than one minor version.")
	}
	evidence = append(evidence, "Within 7 days of an upgrade, EKS takes a request for the version before as a rollback, and carries it out. Later it refuses.")
	var last time.Time
	for _, update := range c.updates() {
		if update.Type == "VersionUpdate" && update.Status == "Successful" && update.Created.After(last) {
			last = update.Created
		}
	}
	if !last.IsZero() {
		window := "has probably closed"
		if c.Now.Sub(last) < rollbackWindow+usualUpdate {
			window = "is probably still open"
		}
		evidence = append(evidence, fmt.Sprintf("The last upgrade began at %s, so that window %s.", inquiry.When(last), window))
	}
	return evidence
}

func (c *check) updates() []*fact.ClusterUpdate {
	ids, _ := inquiry.Want(c.Inquiry, fact.UpdatesOfCluster, c.name)
	var updates []*fact.ClusterUpdate
	for _, id := range ids {
		if update, _ := inquiry.Want(c.Inquiry, fact.UpdateWithID, c.key(id)); update != nil {
			updates = append(updates, update)
		}
	}
	return updates
}

func (c *check) support() {
	versions, _ := inquiry.Need(c.Inquiry, fact.ClusterVersions, "")
	for _, m := range slices.Compact([]minor{c.running, c.target}) {
		i := slices.IndexFunc(versions, func(v fact.ClusterVersion) bool { return v.Version == m.String() })
		if i < 0 || versions[i].StandardUntil.IsZero() {
			continue
		}
		v := versions[i]
		f := report.Finding{Code: "version-support", Severity: report.Note, Resource: c.ref()}
		if v.StandardUntil.Sub(c.Now) < supportNotice {
			f.Code, f.Severity = "version-support-ending", report.Warning
		}
		f.Message = fmt.Sprintf("Standard support for %s %s.", m, c.ends(v.StandardUntil))
		if !v.ExtendedUntil.IsZero() {
			f.Message += fmt.Sprintf(" Extended support, which costs more, %s.", c.ends(v.ExtendedUntil))
		}
		c.Find(f)
	}
}

func (c *check) ends(date time.Time) string {
	if date.Before(c.Now) {
		return "ended on " + date.UTC().Format(time.DateOnly)
	}
	return "ends on " + date.UTC().Format(time.DateOnly)
}
