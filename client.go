package skyl

import (
	"cmp"
	"context"
)

// A Client sends requests to a [Provider] under the retry contract. It is safe for concurrent use,
// and meant to be shared: its retry budget and its targets' health are learnt across calls.
type Client struct {
	settings settings
	targets  []target // the primary first
}

// New returns a client of p. It panics if p is nil.
func New(p Provider, opts ...Option) *Client {
	c := &Client{settings: settings{
		maxRetries:  DefaultMaxRetries,
		backoff:     backoff{base: DefaultRetryBaseDelay, max: DefaultRetryMaxDelay, hintCap: DefaultRetryAfterCap},
		timeout:     DefaultTimeout,
		idleTimeout: DefaultStreamIdleTimeout,
	}}
	for _, opt := range opts {
		if opt != nil {
			opt(&c.settings)
		}
	}
	c.targets = c.settings.targets(p)
	return c
}

// Provider returns the primary provider.
func (c *Client) Provider() Provider { return c.targets[0].Provider }

// Complete returns the model's next turn.
func (c *Client) Complete(ctx context.Context, req *Request) (*Response, error) {
	if err := req.Validate(); err != nil {
		return nil, err
	}
	return runUnary(ctx, c.newCall(OpComplete, req.Model, req), func(ctx context.Context, a *attempt) (*Response, error) {
		resp, err := a.route.Provider.Complete(ctx, a.route.request)
		if err != nil {
			return nil, err
		}
		if resp == nil {
			return nil, &Error{Provider: a.route.name, Message: "the provider returned neither a response nor an error"}
		}
		a.answered(resp)
		return resp, nil
	})
}

// Models lists the primary provider's models. It never falls back.
func (c *Client) Models(ctx context.Context) ([]ModelInfo, error) {
	return runUnary(ctx, c.newCall(OpModels, "", nil), func(ctx context.Context, _ *attempt) ([]ModelInfo, error) {
		return c.Provider().Models(ctx)
	})
}

// CountTokens returns the input tokens of req as the primary provider counts them. It fails with
// [ErrUnsupported] unless that is a [TokenCounter], and never falls back.
func (c *Client) CountTokens(ctx context.Context, req *Request) (int, error) {
	counter, ok := c.Provider().(TokenCounter)
	if !ok {
		return 0, c.unsupported("it cannot count tokens")
	}
	if err := req.Validate(); err != nil {
		return 0, err
	}
	return runUnary(ctx, c.newCall(OpCountTokens, req.Model, req), func(ctx context.Context, a *attempt) (int, error) {
		return counter.CountTokens(ctx, a.route.request)
	})
}

func (c *Client) unsupported(message string) error {
	return &Error{Provider: c.targets[0].name, Kind: ErrUnsupported, Message: message}
}

// answered completes resp with what only the client knows, and keeps it for the attempt's report.
func (a *attempt) answered(resp *Response) {
	resp.Provider = cmp.Or(resp.Provider, a.route.name)
	resp.Model = cmp.Or(resp.Model, a.route.model)
	if a.route.stripped {
		resp.Warnings = append(resp.Warnings, "the provider rejected the reasoning in the history, so it was left out")
	}
	a.response, a.event.Usage, a.rateLimit = resp, resp.Usage, resp.RateLimit
}
