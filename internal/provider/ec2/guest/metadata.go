package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

const tagsPath = "tags/instance"

// metadata is the instance metadata service, in its version 2 only.
type metadata struct{ client *imds.Client }

func newMetadata() metadata {
	return metadata{imds.New(imds.Options{EnableFallback: aws.FalseTernary})}
}

// get returns an item, or "" if there is none.
func (m metadata) get(ctx context.Context, path string) (string, error) {
	item, err := m.client.GetMetadata(ctx, &imds.GetMetadataInput{Path: path})
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok &&
		response.HTTPStatusCode() == http.StatusNotFound {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer item.Content.Close()
	text, err := io.ReadAll(item.Content)
	return string(text), err
}

// tags returns those of the instance's tags that are Scoria's, or nil if it shows none of any kind.
func (m metadata) tags(ctx context.Context) (tag.Set, error) {
	keys, err := m.get(ctx, tagsPath)
	if keys == "" {
		return nil, err
	}
	tags := tag.Set{}
	for key := range strings.FieldsSeq(keys) {
		if tag.Ours(key) {
			if tags[key], err = m.get(ctx, tagsPath+"/"+key); err != nil {
				return nil, err
			}
		}
	}
	return tags, nil
}

// awaitHost returns the instance's tags once they hold all that an agent needs.
func (g guest) awaitHost(ctx context.Context) (tag.Set, error) {
	began := time.Now()
	limit := g.clusterWait
	for ; ; time.Sleep(g.poll) {
		tags, err := g.metadata.tags(ctx)
		switch {
		case err != nil:
			err = fmt.Errorf("cannot read the instance metadata: %w", err)
		case tags == nil:
			err = errors.New("the instance metadata has no tags: Scoria did not launch this instance, or its launch " +
				"template lacks InstanceMetadataTags=enabled")
		case tags[tag.Cluster] == "":
			err = fmt.Errorf("this instance has no tag %s, so Scoria did not launch it; run \"scoria agent\" instead",
				tag.Cluster)
		case tags[tag.Master] == "" || tags[tag.Host] == "" || tags.Token() == "":
			limit = g.hostWait
			err = fmt.Errorf(
				"the master has not tagged this instance with a host and a token in %s; see \"scoria pool list\"",
				limit)
		default:
			return tags, nil
		}
		if time.Since(began) >= limit {
			return nil, err
		}
	}
}
