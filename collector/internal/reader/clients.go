package reader

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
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

// Clients are the SDK clients of one account and region. Each is made on first use: a quiet region needs two.
type Clients struct {
	// config is as the caller gave it, without the guard.
	config   aws.Config
	limits   Limits
	limiters sync.Map
	identity atomic.Pointer[fact.Identity]

	acm            func() *acm.Client
	autoscaling    func() *autoscaling.Client
	cloudformation func() *cloudformation.Client
	cloudfront     func() *cloudfront.Client
	cloudtrail     func() *cloudtrail.Client
	ec2            func() *ec2.Client
	ecr            func() *ecr.Client
	efs            func() *efs.Client
	eks            func() *eks.Client
	elb            func() *elb.Client
	elbv2          func() *elbv2.Client
	iam            func() *iam.Client
	lambda         func() *lambda.Client
	rds            func() *rds.Client
	s3             func() *s3.Client
	sts            func() *sts.Client
}

// NewClients puts the guard on every client.
func NewClients(cfg aws.Config, limits Limits) *Clients {
	c := &Clients{config: cfg, limits: limits}
	cfg.Retryer = NewRetryer
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), c.guard)
	c.acm = lazy(cfg, acm.NewFromConfig)
	c.autoscaling = lazy(cfg, autoscaling.NewFromConfig)
	c.cloudformation = lazy(cfg, cloudformation.NewFromConfig)
	c.cloudfront = lazy(cfg, cloudfront.NewFromConfig)
	c.cloudtrail = lazy(cfg, cloudtrail.NewFromConfig)
	c.ec2 = lazy(cfg, ec2.NewFromConfig)
	c.ecr = lazy(cfg, ecr.NewFromConfig)
	c.efs = lazy(cfg, efs.NewFromConfig)
	c.eks = lazy(cfg, eks.NewFromConfig)
	c.elb = lazy(cfg, elb.NewFromConfig)
	c.elbv2 = lazy(cfg, elbv2.NewFromConfig)
	c.iam = lazy(cfg, iam.NewFromConfig)
	c.lambda = lazy(cfg, lambda.NewFromConfig)
	c.rds = lazy(cfg, rds.NewFromConfig)
	c.s3 = lazy(cfg, s3.NewFromConfig)
	c.sts = lazy(cfg, sts.NewFromConfig)
	return c
}

func lazy[C, O any](cfg aws.Config, build func(aws.Config, ...func(*O)) *C) func() *C {
	return sync.OnceValue(func() *C { return build(cfg) })
}

// NewRetryer is the SDK's standard retryer without its quota, which does not refill with time and so would leave a
// daemon without retries after an outage. Our own rate limit bounds retries instead.
func NewRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.MaxBackoff, o.RateLimiter = 4, 4*time.Second, ratelimit.None
	})
}
