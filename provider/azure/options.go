package azure

import (
	"cmp"
	"context"
	"net/http"

	"github.com/skyl-go/skyl/internal/httpcall"
)

type config struct {
	httpcall.Config
	version   string
	responses bool
}

// An Option configures [New].
type Option func(*config)

// WithBaseURL sets the resource's address, such as https://NAME.openai.azure.com, with or without
// /openai/v1.
func WithBaseURL(url string) Option {
	return func(c *config) { c.BaseURL = url }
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

// WithTokenFunc asks token for a Microsoft Entra access token on every attempt, in place of a key.
// It should cache, as azidentity's credentials do. Nil is ignored.
func WithTokenFunc(token func(context.Context) (string, error)) Option {
	return func(c *config) {
		if token != nil {
			c.Key, c.KeyHeader = token, ""
		}
	}
}

// WithResponses speaks the Responses API, which keeps a model's reasoning between turns.
func WithResponses() Option { return func(c *config) { c.responses = true } }

// WithAPIVersion uses the dated API of that version, such as 2024-10-21, in place of v1.
// [WithResponses] always uses v1.
func WithAPIVersion(version string) Option { return func(c *config) { c.version = version } }
