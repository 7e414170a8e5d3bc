// Package provider opens a provider by its name, with its key from the environment.
//
// It links every provider, and so the AWS and Google libraries. A program that needs only some
// should import their own packages.
package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/httpcall"
)

// Names returns the names that [Open] takes, in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(hosts)) }

// Open returns the named provider. It reads the key from <NAME>_API_KEY and the address from
// <NAME>_BASE_URL, unless options give them, and makes no request. If one that the provider needs is
// missing, the error names the variable, and matches [skyl.ErrAuth] for a key.
//
// "compat" is any host that speaks Chat Completions. It and the local servers need no key, and
// "vertex" and "bedrock" fall back on their clouds' default credentials.
func Open(name string, opts ...Option) (skyl.Provider, error) {
	h, ok := hosts[name]
	if !ok {
		return nil, fmt.Errorf("unknown provider %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	s := settings{kind: name}
	for _, opt := range opts {
		opt(&s)
	}
	prefix := strings.ToUpper(name)
	keyVariable, urlVariable := prefix+"_API_KEY", prefix+"_BASE_URL"
	s.name = cmp.Or(s.name, name)
	if !s.ignoreEnvironment {
		s.key = cmp.Or(s.key, variable(keyVariable), variable(h.otherKeyVariable))
		s.baseURL = cmp.Or(s.baseURL, variable(urlVariable), variable(h.otherURLVariable))
	}
	s.baseURL = cmp.Or(s.baseURL, h.baseURL)
	switch {
	case s.key == "" && s.keyFunc == nil && !h.keyOptional:
		return nil, &skyl.Error{Provider: s.name, Kind: skyl.ErrAuth, Message: "there is no API key: set " + keyVariable}
	case s.baseURL == "" && h.needsURL:
		return nil, fmt.Errorf("%s: there is no address: set %s", s.name, urlVariable)
	case s.baseURL != "":
		if _, err := httpcall.ParseBaseURL(s.baseURL); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return h.open(&s), nil
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// An Option configures [Open].
type Option func(*settings)

type settings struct {
	kind, name, baseURL, key string
	keyFunc                  func(context.Context) (string, error)
	client                   *http.Client
	headers                  [][2]string
	ignoreEnvironment        bool
}

// WithAPIKey sets the key. Empty is ignored.
func WithAPIKey(key string) Option { return func(s *settings) { s.key = key } }

// WithKeyFunc asks key for the API key on every attempt.
func WithKeyFunc(key func(context.Context) (string, error)) Option {
	return func(s *settings) { s.keyFunc = key }
}

// WithBaseURL sets the address, in the form that the provider's own package takes. Empty is ignored.
func WithBaseURL(url string) Option { return func(s *settings) { s.baseURL = url } }

// WithHTTPClient sends requests through client. Nil means skyl's shared one.
func WithHTTPClient(client *http.Client) Option { return func(s *settings) { s.client = client } }

// WithHeader sets a header on every request.
func WithHeader(name, value string) Option {
	return func(s *settings) { s.headers = append(s.headers, [2]string{name, value}) }
}

// WithName sets the name in errors, hooks and saved histories. Empty is ignored.
func WithName(name string) Option { return func(s *settings) { s.name = name } }

// WithoutEnvironment leaves <NAME>_API_KEY and <NAME>_BASE_URL unread, so that a vendor's key cannot
// go to another host that speaks its protocol.
func WithoutEnvironment() Option { return func(s *settings) { s.ignoreEnvironment = true } }
