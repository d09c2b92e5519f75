package ec2

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	awsec2 "github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/scoria-sched/scoria/internal/provider"
)

// pace says how long things are waited for.
type pace struct {
	request time.Duration
	// describe is for one DescribeInstances with its retries, so that one that hangs leaves time for another way.
	describe time.Duration
	// backoff is the longest wait between the attempts at a call.
	backoff time.Duration
	// settle is the time that DescribeInstances is given to catch up, when nothing else can tell.
	settle time.Duration
}

// The master kills a provider after two minutes, and would not learn why it took so long.
var usualPace = pace{
	request: 110 * time.Second, describe: 25 * time.Second, backoff: 5 * time.Second, settle: 10 * time.Second,
}

const attemptsPerCall = 10

// client acts on one cluster's instances in one region.
type client struct {
	ec2     *awsec2.Client
	cluster string
	pace    pace
}

// connect reads only REGION and ENDPOINT, so that a mistake in another setting leaves no instance running.
func connect(ctx context.Context, request provider.Request, pace pace) (*client, error) {
	endpoint := request.Settings[endpointKey]
	if parsed, err := url.Parse(endpoint); endpoint != "" &&
		(err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, refuse(fmt.Sprintf("%s: %q is not an http or https URL", endpointKey, endpoint))
	}
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(request.Settings[regionKey]))
	if err != nil {
		return nil, refuse("cannot read the AWS configuration: " + err.Error())
	}
	if cfg.Region == "" {
		return nil, refuse(regionKey + " is not set in lsb.pools, nor AWS_REGION in the master's environment")
	}
	return &client{cluster: request.Cluster, pace: pace, ec2: awsec2.NewFromConfig(cfg, func(o *awsec2.Options) {
		o.Retryer = newRetryer(pace)
		o.RetryMaxAttempts = 0
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
	})}, nil
}

func newRetryer(pace pace) aws.Retryer {
	// A lack of capacity may come as a 500, and the master has better things to try than the same again.
	finalIfNoCapacity := retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
		if lacksCapacity(codeOf(err)) {
			return aws.FalseTernary
		}
		return aws.UnknownTernary
	})
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attemptsPerCall
		o.MaxBackoff = pace.backoff
		o.Backoff = retry.NewExponentialJitterBackoff(pace.backoff)
		// Tagging a large batch is throttled as a matter of course, and would use up a quota of retries.
		o.RateLimiter = ratelimit.None
		o.Retryables = append([]retry.IsErrorRetryable{finalIfNoCapacity}, o.Retryables...)
	})
}
