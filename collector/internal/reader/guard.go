package reader

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/time/rate"

	"stackdiag/diagnose/fact"
)

const (
	defaultCallTimeout = 15 * time.Second
	defaultRate        = 5
	burstSeconds       = 10
	maxBurst           = 50
)

var defaultRates = map[string]float64{"cloudformation": 2, "cloudtrail": 2, "ec2": 10}

var catalogued = sync.OnceValue(func() []fact.Action {
	return convert(fact.Kinds(), func(kind fact.Kind) fact.Action { return fact.Question{Kind: kind}.Action() })
})

// guard refuses every operation that no question needs, and gives the others a rate limit, a deadline and a check that
// the reply is whole.
func (c *Clients) guard(stack *middleware.Stack) error {
	refuse := middleware.InitializeMiddlewareFunc("OnlyRead", func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		if action := actionOf(ctx); !slices.Contains(catalogued(), action) {
			return middleware.InitializeOutput{}, middleware.Metadata{}, fmt.Errorf("refused to call %s: stackdiag makes only the reads in its catalogue", action)
		}
		return next.HandleInitialize(ctx, in)
	})
	return cmp.Or(
		stack.Initialize.Add(refuse, middleware.After),
		stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Pace", c.attempt), "Retry", middleware.After),
		stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("WholeReply", requireWholeReply), middleware.After),
	)
}

func (c *Clients) attempt(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	action := actionOf(ctx)
	if err := c.limiter(action).Wait(ctx); err != nil {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, context.DeadlineExceeded
	}
	timeout := cmp.Or(c.limits.CallTimeout, defaultCallTimeout)
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, metadata, err := next.HandleFinalize(bounded, in)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		err = badReplyError("no reply within " + timeout.String())
	}
	if c.limits.OnCall != nil {
		outcome, _ := classify(err)
		if outcome == fact.Failed && soundsAbsent(err) {
			outcome = fact.NotFound
		}
		c.limits.OnCall(action, outcome)
	}
	return out, metadata, err
}

func (c *Clients) limiter(action fact.Action) *rate.Limiter {
	service, _, _ := strings.Cut(string(action), ":")
	stored, found := c.limiters.Load(service)
	if !found {
		perSecond := cmp.Or(c.limits.RateLimits[service], defaultRates[service], defaultRate)
		burst := max(1, int(min(perSecond*burstSeconds, max(maxBurst, perSecond))))
		if service == "cloudtrail" {
			burst = min(burst, 2) // It allows two lookups a second, and no burst.
		}
		stored, _ = c.limiters.LoadOrStore(service, rate.NewLimiter(rate.Limit(perSecond), burst))
	}
	limiter, _ := stored.(*rate.Limiter)
	return limiter
}

// actionOf is the IAM action of the call in progress.
func actionOf(ctx context.Context) fact.Action {
	service := strings.ToLower(strings.ReplaceAll(awsmiddleware.GetServiceID(ctx), " ", ""))
	switch action := service + ":" + awsmiddleware.GetOperationName(ctx); {
	case action == "s3:ListObjectVersions":
		return "s3:ListBucketVersions"
	case service == "efs":
		return fact.Action("elasticfilesystem" + strings.TrimPrefix(action, service))
	case service == "elasticloadbalancingv2":
		return fact.Action("elasticloadbalancing" + strings.TrimPrefix(action, service))
	default:
		return fact.Action(action)
	}
}
