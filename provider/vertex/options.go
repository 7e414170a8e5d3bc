package vertex

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"cloud.google.com/go/auth"

	"github.com/skyl-go/skyl/internal/httpcall"
)

type config struct {
	httpcall.Config
	project, location string
	credentials       *auth.Credentials
}

// An Option configures [New].
type Option func(*config)

// WithProject sets the Google Cloud project. Empty means GOOGLE_CLOUD_PROJECT, then
// ANTHROPIC_VERTEX_PROJECT_ID, then the project of the credentials.
func WithProject(project string) Option {
	return func(c *config) { c.project = strings.TrimSpace(project) }
}

// WithLocation sets the location: a region such as us-east5, or us, eu or global. Empty means
// GOOGLE_CLOUD_LOCATION, then GOOGLE_CLOUD_REGION, then CLOUD_ML_REGION, then global.
func WithLocation(location string) Option {
	return func(c *config) { c.location = strings.TrimSpace(location) }
}

// WithCredentials takes access tokens from credentials, in place of the application default
// credentials. They need the cloud-platform scope. A key or [WithTokenFunc] comes first.
func WithCredentials(credentials *auth.Credentials) Option {
	return func(c *config) { c.credentials = credentials }
}

// WithAPIKey sends a Google Cloud API key, with which Gemini needs no project (express mode).
// Claude does not accept one. Empty is ignored.
func WithAPIKey(key string) Option {
	return func(c *config) {
		if strings.TrimSpace(key) != "" {
			c.SetKey(key)
			c.KeyHeader = keyHeader
		}
	}
}

// WithKeyFunc is [WithAPIKey] for a key that rotates: key is asked on every attempt. Nil is ignored.
func WithKeyFunc(key func(context.Context) (string, error)) Option {
	return func(c *config) {
		if key != nil {
			c.Key, c.KeyHeader = key, keyHeader
		}
	}
}

const keyHeader = "X-Goog-Api-Key"

// WithTokenFunc asks token for an OAuth access token on every attempt, in place of a key. Nil is ignored.
func WithTokenFunc(token func(context.Context) (string, error)) Option {
	return func(c *config) {
		if token != nil {
			c.Key, c.KeyHeader = token, ""
		}
	}
}

// WithBaseURL sets the API's address. It has no version, since Gemini's and Claude's differ.
// Empty means the location's own address.
func WithBaseURL(url string) Option {
	return func(c *config) { c.BaseURL = url }
}

// WithHTTPClient sends requests to Vertex AI through client. Nil means skyl's shared one.
func WithHTTPClient(client *http.Client) Option {
	return func(c *config) { c.HTTPClient = client }
}

// WithHeader sets a header on every request.
func WithHeader(name, value string) Option {
	return func(c *config) { c.SetHeader(name, value) }
}

// WithName sets the name in errors, hooks and saved histories. Signatures go back only to a
// provider of the same name. Empty is ignored.
func WithName(name string) Option {
	return func(c *config) { c.Name = cmp.Or(name, c.Name) }
}
