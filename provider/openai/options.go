package openai

import (
	"cmp"
	"context"
	"net/http"

	"github.com/skyl-go/skyl/internal/httpcall"
	"github.com/skyl-go/skyl/internal/wire"
)

type config struct {
	httpcall.Config
	codec wire.Codec
}

// An Option configures [New].
type Option func(*config)

// WithBaseURL sets the API's address, which ends in /v1. Empty means OpenAI's.
func WithBaseURL(url string) Option {
	return func(c *config) { c.BaseURL = cmp.Or(url, defaultBaseURL) }
}

// WithHTTPClient sends requests through client. Nil means skyl's shared one.
func WithHTTPClient(client *http.Client) Option {
	return func(c *config) { c.HTTPClient = client }
}

// WithHeader sets a header on every request.
func WithHeader(name, value string) Option {
	return func(c *config) { c.SetHeader(name, value) }
}

// WithKeyFunc asks key for the API key on every attempt, in place of the one given to [New].
// Nil is ignored.
func WithKeyFunc(key func(context.Context) (string, error)) Option {
	return func(c *config) {
		if key != nil {
			c.Key = key
		}
	}
}

// WithName sets the name in errors, hooks and saved histories. Reasoning goes back only to a
// provider of the same name. Empty is ignored.
func WithName(name string) Option {
	return func(c *config) { c.Name = cmp.Or(name, c.Name) }
}

// WithChatCompletions speaks the older protocol, which has stop sequences. It cannot count tokens,
// shows no reasoning and keeps none between turns.
func WithChatCompletions() Option { return func(c *config) { c.codec = chatCodec } }
