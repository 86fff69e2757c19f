package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/report"
)

// lastAL2 is the last version for which EKS published Amazon Linux 2 images.
const lastAL2 minor = 32

// pool is nodes that are alike in what an upgrade cares about.
type pool struct {
	nodegroup, compute string
	version            minor
	al2                bool
}

// pools groups the nodes. A managed nodegroup counts even with no node in sight, since EKS tells its version and image.
func (c *check) pools() ([]pool, map[pool][]string) {
	nodes, _ := readKube(c, fact.KubeNodes, "", true)
	var pools []pool
	members, seen := map[pool][]string{}, map[string]bool{}
	for _, node := range nodes {
		version, ok := minorOf(node.Kubelet)
		if !ok {
			continue
		}
		// Fargate calls itself Amazon Linux 2 too, and AWS replaces it unasked.
		p := pool{node.Nodegroup, node.Compute, version, node.OSImage == "Amazon Linux 2" && node.Compute != "fargate"}
		if members[p] == nil {
			pools = append(pools, p)
		}
		members[p], seen[node.Nodegroup] = append(members[p], node.Name), true
	}
	for _, group := range c.nodegroups() {
		if version, ok := minorOf(group.Version); ok && !seen[group.Name] {
			pools = append(pools, pool{nodegroup: group.Name, version: version, al2: strings.HasPrefix(group.AMIType, "AL2_")})
		}
	}
	slices.SortStableFunc(pools, func(a, b pool) int {
		return cmp.Or(cmp.Compare(a.version, b.version), cmp.Compare(a.nodegroup, b.nodegroup))
	})
	return pools, members
}

func (c *check) nodes() {
	pools, members := c.pools()
	for _, p := range pools {
		ref, subject := c.ref(), "nodes outside any nodegroup"
		switch {
		case p.nodegroup != "":
			ref, subject = c.nodegroupRef(p.nodegroup), "nodegroup "+p.nodegroup
		case p.compute != "":
			subject = p.compute + " nodes"
		}
		var evidence []string
		if names := members[p]; len(names) > 0 {
			evidence = []string{fmt.Sprintf("It concerns %s: %s.", inquiry.Count(len(names), "node"), inquiry.Some(names))}
		}
		find := func(code report.Code, severity report.Severity, format string, args ...any) {
			c.Find(report.Finding{Code: code, Severity: severity, Resource: ref, Message: fmt.Sprintf(format, args...), Evidence: evidence})
		}
		if breach := c.skew(p.version); breach != "" {
			find("kubelet-skew", report.Blocker, "The kubelet of %s is at %s: %s.", subject, p.version, breach)
			c.instruct("Bring %s to %s before the control plane moves.", subject, min(c.running, c.target))
		} else if p.version < c.running {
			find("nodes-behind", report.Warning, "The kubelet of %s is at %s and the control plane at %s. AWS advises making them equal first.",
				subject, p.version, c.running)
		}
		if p.al2 {
			find("amazon-linux-2", blockerIf(c.target > lastAL2),
				"The system of %s is Amazon Linux 2. EKS no longer updates those images, and has none after Kubernetes %s; the target is %s.",
				subject, lastAL2, c.target)
			if c.target > lastAL2 {
				c.instruct("Replace %s with nodes on Amazon Linux 2023 or Bottlerocket.", subject)
			}
		}
	}
}

func (c *check) kubeProxy() {
	ref, tag := systemRef("DaemonSet", "kube-proxy"), ""
	w, known := readKube(c, fact.KubeDaemonSet, "kube-proxy", true)
	if w != nil {
		defer c.failingPods(ref, w, "kube-proxy")
		if proxy := container(w, "kube-proxy", "kube-proxy"); proxy != nil && c.versionOf(ref, proxy) != nil {
			tag = imageOf(proxy).tag
		}
	} else if addon, _ := c.managed(addonKubeProxy); addon != nil && !known {
		tag = addon.Version
	}
	version, ok := minorOf(tag)
	if !ok {
		return
	}
	breach := c.skew(version)
	pools, _ := c.pools()
	for _, p := range pools {
		runsProxy := p.compute != "fargate" && p.compute != "auto"
		if apart := max(p.version-version, version-p.version); breach == "" && runsProxy && apart > version.lag() {
			breach = fmt.Sprintf("%d minor versions from kubelets at %s, and Kubernetes allows %d", apart, p.version, version.lag())
		}
	}
	if breach == "" {
		c.selfManaged(addonKubeProxy, ref, release(tag))
		return
	}
	c.Find(report.Finding{
		Code: "kube-proxy-skew", Severity: report.Blocker, Resource: ref, Message: fmt.Sprintf("kube-proxy is at %s: %s.", version, breach),
	})
	c.instruct("Bring kube-proxy and the nodes to %s before the control plane moves.", min(c.running, c.target))
}
