package vertex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/httpcall"
)

const billedProjectHeader = "X-Goog-User-Project"

// A site is where a project's models are.
type site struct {
	endpoint *httpcall.Endpoint
	parent   string
}

func detectDefault() (*auth.Credentials, error) {
	return credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}})
}

// connect works out the project and the way to authenticate.
func (c *config) connect(ctx context.Context) (*site, error) {
	// The location is part of the host's name, so a mistyped one must not name another host.
	if strings.Trim(c.location, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return nil, &skyl.Error{Kind: skyl.ErrBadRequest, Message: fmt.Sprintf("%q is not a Vertex AI location, such as us-east5 or global", c.location)}
	}
	own := *c
	own.BaseURL = cmp.Or(c.BaseURL, address(c.location))
	if c.Key == nil {
		if err := own.useCredentials(ctx); err != nil {
			return nil, err
		}
	}
	s := &site{endpoint: httpcall.New(own.Config)}
	switch express := c.KeyHeader != ""; {
	case !isDots(own.project):
		s.parent = parentPath(own.project, c.location)
	case !express:
		return nil, &skyl.Error{Kind: skyl.ErrBadRequest, Message: "no Google Cloud project is set: set GOOGLE_CLOUD_PROJECT, or use vertex.WithProject"}
	}
	return s, nil
}

func address(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	default:
		return "https://" + location + "-aiplatform.googleapis.com"
	}
}

// useCredentials sets the key, and what else the credentials know and the options left open.
func (c *config) useCredentials(ctx context.Context) (err error) {
	found := c.credentials
	if found == nil {
		if found, err = detectDefault(); err != nil {
			return noCredentials(err)
		}
	}
	if found.TokenProvider == nil {
		return noCredentials(errors.New("they have no token provider"))
	}
	c.Key = func(ctx context.Context) (string, error) { return accessToken(ctx, found) }
	billed, err := found.QuotaProjectID(ctx)
	if err == nil && c.project == "" {
		c.project, err = found.ProjectID(ctx)
		c.project = cmp.Or(c.project, billed) // a user's own credentials have only this one
	}
	if err != nil {
		return &skyl.Error{Kind: skyl.ErrConnection, Message: "asking the credentials for their project: " + err.Error()}
	}
	if billed != "" && c.Header.Get(billedProjectHeader) == "" {
		c.Header = c.Header.Clone()
		c.SetHeader(billedProjectHeader, billed)
	}
	return nil
}

func accessToken(ctx context.Context, from auth.TokenProvider) (string, error) {
	token, err := from.Token(ctx)
	if refusal, ok := errors.AsType[*auth.Error](err); ok && refusal.Response != nil {
		if refusal.Temporary() || refusal.Response.StatusCode >= http.StatusInternalServerError {
			return "", &skyl.Error{Kind: skyl.ErrServer, Message: "getting credentials: " + err.Error()}
		}
		return "", noCredentials(err)
	}
	if err != nil {
		return "", err
	}
	if token == nil || token.Value == "" {
		return "", noCredentials(errors.New("the access token is empty"))
	}
	return token.Value, nil
}

func noCredentials(cause error) *skyl.Error {
	return &skyl.Error{Kind: skyl.ErrAuth, Message: "no usable Google credentials: run `gcloud auth application-default login`, " +
		"or set GOOGLE_APPLICATION_CREDENTIALS, or use vertex.WithCredentials (" + cause.Error() + ")"}
}
