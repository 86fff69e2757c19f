package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"stackdiag/diagnose/fact"
)

const (
	systemApps = "/apis/apps/v1/namespaces/kube-system/"
	systemCore = "/api/v1/namespaces/kube-system/"
)

type container struct {
	Name, Image    string
	Command, Args  []string
	ReadinessProbe struct{ HTTPGet struct{ Path string } }
}

type workload struct {
	Metadata struct {
		ManagedFields []struct {
			Manager  string
			Time     time.Time
			FieldsV1 fieldSet
		}
	}
	Spec struct {
		Replicas int32
		Template struct {
			Spec struct {
				ServiceAccountName         string
				Containers, InitContainers []container
			}
		}
	}
	Status struct{ DesiredNumberScheduled, NumberUnavailable, UnavailableReplicas int32 }
}

// fieldSet is the tree of fields that one manager owns.
type fieldSet map[string]fieldSet

// Deployment reads a Deployment of kube-system.
func (c *Client) Deployment(ctx context.Context, name string) (*fact.Workload, error) {
	return c.workload(ctx, systemApps+"deployments/"+url.PathEscape(name))
}

// DaemonSet reads a DaemonSet of kube-system.
func (c *Client) DaemonSet(ctx context.Context, name string) (*fact.Workload, error) {
	return c.workload(ctx, systemApps+"daemonsets/"+url.PathEscape(name))
}

func (c *Client) workload(ctx context.Context, path string) (*fact.Workload, error) {
	w, err := get[workload](ctx, c, path)
	if w == nil {
		return nil, err
	}
	pod := w.Spec.Template.Spec
	out := &fact.Workload{
		ServiceAccount: pod.ServiceAccountName,
		Desired:        max(w.Spec.Replicas, w.Status.DesiredNumberScheduled),
		Unavailable:    max(w.Status.UnavailableReplicas, w.Status.NumberUnavailable),
	}
	for i, item := range slices.Concat(pod.Containers, pod.InitContainers) {
		made := fact.Container{
			Name: item.Name, Image: item.Image, Init: i >= len(pod.Containers), ReadinessPath: item.ReadinessProbe.HTTPGet.Path,
			NetworkPolicy: enablesPolicy(slices.Concat(item.Command, item.Args)),
		}
		made.Writers = w.imageWriters(made)
		out.Containers = append(out.Containers, made)
	}
	return out, nil
}

func (w *workload) imageWriters(c fact.Container) (writers []fact.FieldManager) {
	field := "f:containers"
	if c.Init {
		field = "f:initContainers"
	}
	name, _ := json.Marshal(c.Name) // A string cannot fail.
	for _, entry := range w.Metadata.ManagedFields {
		if _, owns := entry.FieldsV1["f:spec"]["f:template"]["f:spec"][field][fmt.Sprintf(`k:{"name":%s}`, name)]["f:image"]; owns {
			writers = append(writers, fact.FieldManager{Name: entry.Manager, At: entry.Time})
		}
	}
	return writers
}

func enablesPolicy(args []string) (enabled bool) {
	for _, arg := range args {
		if name, value, hasValue := strings.Cut(arg, "="); name == "--enable-network-policy" {
			on, _ := strconv.ParseBool(value)
			enabled = on || !hasValue
		}
	}
	return enabled
}

type containerStatus struct {
	Name         string
	RestartCount int32
	State        struct {
		Waiting    struct{ Reason string }
		Terminated struct{ ExitCode int32 }
	}
}

// Waiting lists the containers that are not running, among the pods of kube-system with this k8s-app label.
func (c *Client) Waiting(ctx context.Context, app string) ([]fact.WaitingContainer, error) {
	pods, err := list[struct {
		Metadata metadata
		Status   struct {
			Phase                                    string
			ContainerStatuses, InitContainerStatuses []containerStatus
		}
	}](ctx, c, systemCore+"pods", "k8s-app="+app)
	var waiting []fact.WaitingContainer
	for _, pod := range pods {
		if pod.Status.Phase == "Failed" || pod.Metadata.Labels["k8s-app"] != app {
			continue // An evicted pod lingers long after it has been replaced.
		}
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			reason := status.State.Waiting.Reason
			if status.State.Terminated.ExitCode != 0 { // A crash loop spends part of its time in this state.
				reason = cmp.Or(reason, "Error")
			}
			if reason != "" {
				waiting = append(waiting, fact.WaitingContainer{Pod: pod.Metadata.Name, Container: status.Name, Reason: reason, Restarts: status.RestartCount})
			}
		}
	}
	return waiting, err
}

// Corefile reads CoreDNS's configuration.
func (c *Client) Corefile(ctx context.Context) (*fact.Corefile, error) {
	configMap, err := get[struct{ Data map[string]string }](ctx, c, systemCore+"configmaps/coredns")
	if configMap == nil || configMap.Data["Corefile"] == "" {
		return nil, err
	}
	return parseCorefile(configMap.Data["Corefile"]), nil
}

var directive = regexp.MustCompile(`^[a-z][a-z0-9_]{1,23}$`)

// parseCorefile keeps the first word of a line, since arguments can be keys.
func parseCorefile(text string) *fact.Corefile {
	corefile := &fact.Corefile{}
	depth, plugin := 0, ""
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words, first := strings.Fields(line), true
		for i, word := range words {
			switch {
			case word == "{":
				depth++
			case word == "}":
				depth--
			case !first || !directive.MatchString(word):
			case depth == 1, depth == 0 && word == "import":
				plugin, corefile.Plugins = word, append(corefile.Plugins, word)
			case depth == 2 && plugin == "kubernetes":
				if word == "pods" && slices.Contains(words[i:], "verified") {
					word = "pods verified"
				}
				corefile.Options = append(corefile.Options, word)
			}
			first = word == "{" || word == "}"
		}
	}
	return corefile
}
