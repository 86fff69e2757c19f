package reader

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudfront"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"stackdiag/diagnose/fact"
)

// Limits are the collector's options, which documents them.
type Limits struct {
	RateLimits  map[string]float64
	Disabled    []fact.Action
	CallTimeout time.Duration
	OnCall      func(fact.Action, fact.Outcome)
}

// Clients make the SDK's clients for one account and region.
type Clients struct {
	// config is as the caller gave it, and guarded is what every read uses.
	config, guarded aws.Config
	limits          Limits
	limiters        sync.Map
	identity        atomic.Pointer[fact.Identity]
}

// NewClients puts the guard on every client.
func NewClients(cfg aws.Config, limits Limits) *Clients {
	c := &Clients{config: cfg, guarded: cfg, limits: limits}
	c.guarded.Retryer, c.guarded.HTTPClient = NewRetryer, Shared(cfg.HTTPClient)
	c.guarded.APIOptions = append(slices.Clone(cfg.APIOptions), c.guard)
	return c
}

// A client is made for each call, which takes microseconds. It must not be kept in a field or passed as a type argument:
// since html/template calls methods by name, the linker would then keep all its operations, and double the binary.

func (c *Clients) acm() *acm.Client                 { return acm.NewFromConfig(c.guarded) }
func (c *Clients) autoscaling() *autoscaling.Client { return autoscaling.NewFromConfig(c.guarded) }
func (c *Clients) cloudformation() *cloudformation.Client {
	return cloudformation.NewFromConfig(c.guarded)
}
func (c *Clients) cloudfront() *cloudfront.Client { return cloudfront.NewFromConfig(c.guarded) }
func (c *Clients) cloudtrail() *cloudtrail.Client { return cloudtrail.NewFromConfig(c.guarded) }
func (c *Clients) ec2() *ec2.Client               { return ec2.NewFromConfig(c.guarded) }
func (c *Clients) ecr() *ecr.Client               { return ecr.NewFromConfig(c.guarded) }
func (c *Clients) efs() *efs.Client               { return efs.NewFromConfig(c.guarded) }
func (c *Clients) eks() *eks.Client               { return eks.NewFromConfig(c.guarded) }
func (c *Clients) elb() *elb.Client               { return elb.NewFromConfig(c.guarded) }
func (c *Clients) elbv2() *elbv2.Client           { return elbv2.NewFromConfig(c.guarded) }
func (c *Clients) iam() *iam.Client               { return iam.NewFromConfig(c.guarded) }
func (c *Clients) lambda() *lambda.Client         { return lambda.NewFromConfig(c.guarded) }
func (c *Clients) rds() *rds.Client               { return rds.NewFromConfig(c.guarded) }
func (c *Clients) s3() *s3.Client                 { return s3.NewFromConfig(c.guarded) }
func (c *Clients) sts() *sts.Client               { return sts.NewFromConfig(c.guarded) }

type sharedClient struct{ aws.HTTPClient }

// Shared hides the SDK's own type of HTTP client, which each service client would copy with a connection pool of its own.
func Shared(client aws.HTTPClient) aws.HTTPClient {
	if client == nil {
		client = awshttp.NewBuildableClient()
	}
	return sharedClient{client}
}

// NewRetryer is the SDK's standard retryer without its quota, which does not refill with time and so would leave a
// daemon without retries after an outage. Our own rate limit bounds retries instead.
func NewRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.MaxBackoff, o.RateLimiter = 4, 4*time.Second, ratelimit.None
	})
}
