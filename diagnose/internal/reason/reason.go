// Package reason reads CloudFormation's failure texts. They change over the years, so they are evidence and never a key.
package reason

import (
	"regexp"
	"strings"
)

var (
	wrapper   = regexp.MustCompile(`(?s)^Resource handler returned message: "(.*?)"?(?: \(RequestToken: [^)]*\))?$`)
	trailers  = regexp.MustCompile(`\s*\((?:Service: [^()]*|SDK Attempt Count: \d+|RequestId: [^()]*)\)`)
	prefixes  = regexp.MustCompile(`^(?:Received response status \[FAILED\] from custom resource\. Message returned: |Got \w+ with error: |API: \S+ )`)
	pythonTip = regexp.MustCompile(`(?s) If you are using the Python cfn-response module.*`)

	denial    = regexp.MustCompile(`(?:User: (\S+) )?is not authorized to perform:? ([\w-]+:\w+)`)
	refusal   = regexp.MustCompile(`(?i)not authorized to perform|UnauthorizedOperation|Error Code: AccessDenied|^Access ?Denied`)
	cancelled = regexp.MustCompile(`(?i)^Resource \w+ cancell?ed`)
	protected = regexp.MustCompile(`(?i)deletion.?protection|protected`)
	held      = regexp.MustCompile(`(?i)^$|depend|mapped public|in.?use|(still|being) (us|member|contain|attach|associat)|is attached|cannot delete entity|not empty|` +
		`has (nodegroups|fargate)|stabiliz|timed out|exceeded attempts`)
)

// Clean takes the envelope off a reason: wrappers, request ids, attempt counts and boilerplate.
func Clean(text string) string {
	text = wrapper.ReplaceAllString(strings.TrimSpace(text), "$1")
	for _, noise := range []*regexp.Regexp{trailers, prefixes, pythonTip} {
		text = noise.ReplaceAllString(text, "")
	}
	return strings.TrimSpace(text)
}

// Denial is a refusal of one of CloudFormation's own calls. AWS does not always name the principal and the action.
type Denial struct {
	Principal, Action string
	// Policy is the kind of policy that AWS blames, where an Allow on the principal would not help.
	Policy string
}

// Denied reads a refusal by IAM.
func Denied(text string) (Denial, bool) {
	var d Denial
	if match := denial.FindStringSubmatch(text); match != nil {
		d.Principal, d.Action = match[1], match[2]
	}
	for _, kind := range []string{"service control policy", "resource control policy", "permissions boundary", "explicit deny"} {
		if d.Policy == "" && strings.Contains(text, kind) {
			d.Policy = kind
		}
	}
	return d, refusal.MatchString(text) || refusal.MatchString(Clean(text))
}

// Cancelled reports whether a resource failed only because a sibling had.
func Cancelled(text string) bool { return cancelled.MatchString(Clean(text)) }

// Protected reports whether a delete failed on deletion protection.
func Protected(text string) bool { return protected.MatchString(text) }

// Held reports whether a failure can have come from something that held the resource. A hook's refusal, or a fault of
// AWS's own, cannot. A timeout states no cause, and so counts.
func Held(text string) bool { return held.MatchString(Clean(text)) }
