package anthropic

import (
	"cmp"
	"context"
	"net/http"

	"github.com/skyl-go/skyl/internal/httpcall"
)

type config struct{ httpcall.Config }

// An Option configures [New].
type Option func(*config)

// WithBaseURL sets the API's address, which has no version. Empty means Anthropic's.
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

// WithName sets the name in errors, hooks and saved histories. Signatures go back only to a
// provider of the same name. Empty is ignored.
func WithName(name string) Option {
	return func(c *config) { c.Name = cmp.Or(name, c.Name) }
}
