// Package bedrock is the provider for Amazon Bedrock, through its Converse API.
package bedrock

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/httpcall"
	"github.com/skyl-go/skyl/internal/lazy"
	"github.com/skyl-go/skyl/internal/wire"
	"github.com/skyl-go/skyl/internal/wire/converse"
)

// A Provider speaks Converse. It is also a [skyl.Embedder] and a [skyl.TokenCounter], and is safe
// for concurrent use.
type Provider struct {
	name      string
	endpoints *lazy.Value[endpoints]
}

type endpoints struct {
	runtime wire.Client
	control *httpcall.Endpoint
}

// New returns a provider. Of its credentials the first counts: [WithAPIKey] or [WithKeyFunc],
// [WithCredentials], AWS_BEARER_TOKEN_BEDROCK, and the AWS SDK's default chain.
//
// New reads only environment variables. The shared AWS files and the chain are read at the first
// attempt, which fails with an error that says what to set if they give no region or credentials.
func New(opts ...Option) *Provider {
	c := &config{Config: httpcall.Config{Name: "bedrock"}}
	for _, opt := range opts {
		opt(c)
	}
	c.region = cmp.Or(c.region, strings.TrimSpace(os.Getenv("AWS_REGION")), strings.TrimSpace(os.Getenv("AWS_DEFAULT_REGION")))
	if c.Key == nil && c.credentials == nil {
		WithAPIKey(os.Getenv("AWS_BEARER_TOKEN_BEDROCK"))(c)
	}
	return &Provider{name: c.Name, endpoints: lazy.New(c.Name, c.connect)}
}

// Name returns "bedrock", or the name given to [WithName].
func (p *Provider) Name() string { return p.name }

// Complete makes one attempt at a whole answer.
func (p *Provider) Complete(ctx context.Context, req *skyl.Request) (*skyl.Response, error) {
	to, err := p.endpoints.Get(ctx)
	if err != nil {
		return nil, err
	}
	return to.runtime.Complete(ctx, req)
}

// Stream makes one attempt at a streamed answer.
func (p *Provider) Stream(ctx context.Context, req *skyl.Request) (skyl.Stream, error) {
	to, err := p.endpoints.Get(ctx)
	if err != nil {
		return nil, err
	}
	return to.runtime.Stream(ctx, req)
}

// Models lists the region's foundation models, and then its inference profiles.
func (p *Provider) Models(ctx context.Context) ([]skyl.ModelInfo, error) {
	to, err := p.endpoints.Get(ctx)
	if err != nil {
		return nil, err
	}
	return converse.ListModels(ctx, to.control)
}

// CountTokens returns the input tokens of req. Bedrock counts them for some models only. For a
// cross-region profile, the foundation model behind it is asked.
func (p *Provider) CountTokens(ctx context.Context, req *skyl.Request) (int, error) {
	to, err := p.endpoints.Get(ctx)
	if err != nil {
		return 0, err
	}
	if len(req.ProviderOptions) > 0 {
		wrapped := *req
		wrapped.ProviderOptions = converse.WrapForCount(req.ProviderOptions)
		req = &wrapped
	}
	return to.runtime.CountTokens(ctx, req, converse.DecodeCount)
}

// Embed makes one attempt at a batch of embeddings, in the form of Cohere's or Amazon Nova's
// models, and in that of Titan for any other. Cohere's input_type is search_document unless the
// provider options set it.
func (p *Provider) Embed(ctx context.Context, req *skyl.EmbedRequest) (*skyl.EmbedResponse, error) {
	to, err := p.endpoints.Get(ctx)
	if err != nil {
		return nil, err
	}
	return converse.Embed(ctx, to.runtime.Endpoint, req)
}

// EmbedLimit implements [skyl.EmbedLimiter]: a batch holds 96 inputs for Cohere, and otherwise one.
func (p *Provider) EmbedLimit(model string) (inputs, tokens int) {
	return converse.EmbedLimit(model), 0
}
