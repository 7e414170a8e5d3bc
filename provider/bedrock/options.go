package bedrock

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/skyl-go/skyl/internal/httpcall"
)

type config struct {
	httpcall.Config
	region      string
	credentials aws.CredentialsProvider
}

// An Option configures [New].
type Option func(*config)

// WithRegion sets the AWS region. Empty means AWS_REGION, then AWS_DEFAULT_REGION, then the region
// of the shared AWS profile.
func WithRegion(region string) Option {
	return func(c *config) { c.region = strings.TrimSpace(region) }
}

// WithAPIKey sends a Bedrock API key as a bearer token, in place of a signature. Empty is ignored.
func WithAPIKey(key string) Option {
	return func(c *config) {
		if strings.TrimSpace(key) != "" {
			c.SetKey(key)
		}
	}
}

// WithKeyFunc is [WithAPIKey] for a key that rotates: key is asked on every attempt. Nil is ignored.
func WithKeyFunc(key func(context.Context) (string, error)) Option {
	return func(c *config) {
		if key != nil {
			c.Key = key
		}
	}
}

// WithCredentials signs requests with credentials, which are cached until they expire, in place of
// those of the default chain. A key from [WithAPIKey] or [WithKeyFunc] comes first. Nil is ignored.
func WithCredentials(credentials aws.CredentialsProvider) Option {
	return func(c *config) {
		if _, cached := credentials.(*aws.CredentialsCache); cached {
			c.credentials = credentials
		} else if credentials != nil {
			c.credentials = aws.NewCredentialsCache(credentials)
		}
	}
}

// WithBaseURL sets the address of every request, the model list's too. It has no version.
// Empty means the region's own addresses.
func WithBaseURL(url string) Option {
	return func(c *config) { c.BaseURL = url }
}

// WithHTTPClient sends requests to Bedrock through client. Nil means skyl's shared one.
func WithHTTPClient(client *http.Client) Option {
	return func(c *config) { c.HTTPClient = client }
}

// WithHeader sets a header on every request.
func WithHeader(name, value string) Option {
	return func(c *config) { c.SetHeader(name, value) }
}

// WithName sets the name in errors, hooks and saved histories. Reasoning goes back only to a
// provider of the same name. Empty is ignored.
func WithName(name string) Option {
	return func(c *config) { c.Name = cmp.Or(name, c.Name) }
}
