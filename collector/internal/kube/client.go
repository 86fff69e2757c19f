// Package kube reads a Kubernetes API server. It sends only GET, and never asks for a Secret.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"stackdiag/diagnose/fact"
)

const (
	dialLimit     = 5 * time.Second
	requestLimit  = 30 * time.Second
	attempts      = 3
	pageSize      = "250"
	maxPages      = 1000
	maxReplyBytes = 64 << 20
)

// Error is a read that failed, with the gap that it makes.
type Error struct {
	Outcome fact.Outcome
	Detail  string
	status  int
}

func (e *Error) Error() string { return e.Detail }

func hasStatus(err error, status int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.status == status
}

// Client reads one cluster.
type Client struct {
	http *http.Client
	base *url.URL
	// unauthenticated and unreachable are the cures for those gaps, which depend on the route.
	unauthenticated, unreachable string
}

func newClient(config *rest.Config) (*Client, error) {
	config.UserAgent, config.Dial = "stackdiag", (&net.Dialer{Timeout: dialLimit}).DialContext
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	// The transport would send the token along to wherever a redirect points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{http: &http.Client{Transport: transport, CheckRedirect: stay}, base: base}, nil
}

// Probe fails only if no read can succeed: the server is out of reach, or does not know the caller.
func (c *Client) Probe(ctx context.Context) error {
	_, err := c.fetch(ctx, "/version", nil)
	if failure, ok := errors.AsType[*Error](err); ok && (failure.status == 0 || failure.status == http.StatusUnauthorized) {
		return err
	}
	return nil
}

func (c *Client) fetch(ctx context.Context, path string, query url.Values) ([]byte, error) {
	target := c.base.JoinPath(path)
	target.RawQuery = query.Encode()
	for attempt := 1; ; attempt++ {
		body, failure := c.attempt(ctx, target.String())
		if failure == nil {
			return body, nil
		}
		if attempt == attempts || failure.status != http.StatusTooManyRequests && failure.status < http.StatusInternalServerError {
			return nil, failure
		}
		select {
		case <-ctx.Done():
			return nil, failure
		case <-time.After(time.Duration(attempt) * 300 * time.Millisecond):
		}
	}
}

// attempt does not wait for the request once time is up, since client-go runs a credential plugin with no limit.
func (c *Client) attempt(ctx context.Context, target string) ([]byte, *Error) {
	bounded, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	type result struct {
		body    []byte
		failure *Error
	}
	done := make(chan result, 1)
	go func() {
		body, failure := c.send(bounded, target)
		done <- result{body, failure}
	}()
	select {
	case r := <-done:
		if r.failure == nil || bounded.Err() == nil {
			return r.body, r.failure
		}
	case <-bounded.Done():
	}
	if ctx.Err() != nil {
		return nil, &Error{Outcome: fact.CutShort, Detail: "time ran out before the API server answered"}
	}
	return nil, &Error{Outcome: fact.Unreachable, Detail: fmt.Sprintf("no reply from %s within %s; %s", c.base.Host, requestLimit, c.unreachable)}
}

func (c *Client) send(ctx context.Context, target string) ([]byte, *Error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, &Error{Outcome: fact.Failed, Detail: err.Error()}
	}
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		if strings.Contains(err.Error(), "getting credentials:") { // The rest can quote what the plugin printed.
			return nil, &Error{Outcome: fact.Unauthenticated, Detail: "the kubeconfig's credential plugin failed; `stackdiag diagnose kubeconfig --run-plugins` may say why"}
		}
		return nil, &Error{Outcome: fact.Unreachable, Detail: fmt.Sprintf("cannot reach %s (%v); %s", c.base.Host, errors.Unwrap(err), c.unreachable)}
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, c.refusal(response.StatusCode, body)
	case err != nil:
		return nil, &Error{fact.CutShort, "the API server's reply was cut off", response.StatusCode}
	}
	return body, nil
}

func (c *Client) refusal(status int, body []byte) *Error {
	failure := &Error{fact.Failed, fmt.Sprintf("the API server answered %d %s", status, http.StatusText(status)), status}
	var reply struct{ Kind, Message string }
	if json.Unmarshal(body, &reply) == nil && reply.Kind == "Status" && reply.Message != "" && status != http.StatusUnauthorized {
		failure.Detail += ": " + reply.Message
	}
	switch status {
	case http.StatusUnauthorized:
		failure.Outcome, failure.Detail = fact.Unauthenticated, failure.Detail+"; "+c.unauthenticated
	case http.StatusForbidden:
		failure.Outcome, failure.Detail = fact.Denied, failure.Detail+"; deploy/kubernetes/rbac.yaml grants it"
	case http.StatusTooManyRequests:
		failure.Outcome = fact.Throttled
	}
	return failure
}

var errForeignReply = &Error{Outcome: fact.Failed, Detail: "the reply was cut off, or is not a Kubernetes API server's"}

// get reads one object, which is nil if it does not exist.
func get[T any](ctx context.Context, c *Client, path string) (object *T, err error) {
	body, err := c.fetch(ctx, path, nil)
	if hasStatus(err, http.StatusNotFound) {
		return object, nil
	}
	if err != nil {
		return nil, err
	}
	var head struct{ Metadata metadata }
	if json.Unmarshal(body, &head) != nil || head.Metadata.Name == "" || json.Unmarshal(body, &object) != nil {
		return nil, errForeignReply
	}
	return object, nil
}

// list reads every page. With an error, it gives what it has read so far.
func list[T any](ctx context.Context, c *Client, path, selector string) ([]T, error) {
	query := url.Values{"limit": {pageSize}}
	if selector != "" {
		query.Set("labelSelector", selector)
	}
	var items []T
	for seen := map[string]bool{}; len(seen) < maxPages; {
		body, err := c.fetch(ctx, path, query)
		if err != nil {
			return items, err
		}
		var page struct {
			Kind     string
			Metadata struct{ Continue string }
			Items    []T
		}
		if json.Unmarshal(body, &page) != nil || page.Items == nil && !strings.HasSuffix(page.Kind, "List") {
			return items, errForeignReply
		}
		next := page.Metadata.Continue
		if seen[next] {
			break
		}
		if items = append(items, page.Items...); next == "" {
			return items, nil
		}
		seen[next] = true
		query.Set("continue", next)
	}
	return items, &Error{Outcome: fact.CutShort, Detail: "the listing does not end"}
}

type metadata struct {
	Name, Namespace, UID string
	Labels               map[string]string
}
