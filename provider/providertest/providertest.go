// Package providertest checks that a [skyl.Provider] keeps the contract that the Client relies on.
//
// [Run] checks what a provider does when all is well, against a real model or the sandbox.
// [RunFaults] checks what it does when its server fails, whatever protocol it speaks.
// Each check is a subtest, and a failure states the rule that was broken.
package providertest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/skyl-go/skyl"
)

// A Target is a provider with a model behind it.
type Target struct {
	Provider skyl.Provider
	// Model should take tools, images and a response format, and be able to reason.
	Model string
	// EmbedModel is the model for embeddings. If it is empty they are not checked.
	EmbedModel string
	// Omit names the checks for what the provider or the model lacks, such as "image".
	Omit []string
}

// Run checks the target's answers, plain and streamed, in about 30 short calls.
// A check that meets a rate limit or a server error is tried twice more.
func Run(t *testing.T, target Target) {
	t.Helper()
	if target.Provider == nil || target.Model == "" {
		t.Fatal("providertest: a Target needs a Provider and a Model")
	}
	runAll(t, patiently(behaviourChecks(target)), target.Omit, 5*time.Minute)
}

// A Server is a healthy stand-in for a provider's host. The suite serves it on loopback, and puts
// each fault between it and the provider.
type Server struct {
	// Handler answers a request for Model under Key, plain or streamed, and the same way each time.
	// For the protocols that it speaks, sandbox.NewHandler does.
	Handler    http.Handler
	Key, Model string
	// New returns the provider under test, for the server at url, which has no path.
	New func(url, key string) skyl.Provider
	// Failures maps models that Handler fails for, in the protocol's own way, to the kind of error.
	// It may be nil.
	Failures map[string]error
	// Omit names checks to leave out.
	Omit []string
}

// RunFaults checks how the provider fails: the kind of each error, wait hints, one attempt only,
// cancellation, bodies cut short, and that the key and the request are safe.
func RunFaults(t *testing.T, server Server) {
	t.Helper()
	if server.Handler == nil || server.New == nil || server.Key == "" || server.Model == "" {
		t.Fatal("providertest: a Server needs a Handler, a Key, a Model and New")
	}
	runAll(t, faultChecks(server), server.Omit, 30*time.Second)
}

// A check tests one rule of the contract.
type check struct {
	name, rule string
	run        func(context.Context) error
}

func runAll(t *testing.T, checks []check, omit []string, limit time.Duration) {
	t.Helper()
	for _, name := range omit {
		if !slices.ContainsFunc(checks, func(c check) bool { return c.name == name }) {
			t.Errorf("providertest: Omit has %q, which is not the name of a check", name)
		}
	}
	for _, c := range checks {
		if slices.Contains(omit, c.name) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			if err := c.within(t.Context(), limit); err != nil {
				t.Errorf("%v\nThe rule: %s.", err, c.rule)
			}
		})
	}
}

// within runs the check, and outlives a provider that panics or ignores its context.
func (c check) within(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- guarded(func() error { return c.run(ctx) }) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return fmt.Errorf("still waiting after %v", limit)
	}
}

func guarded(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return fn()
}

// patiently lets checks outlast a real host's bad moment. They call the provider and not a Client,
// which would mend some of the faults that they look for.
func patiently(checks []check) []check {
	for i, c := range checks {
		checks[i].run = func(ctx context.Context) error {
			for retries := 2; ; retries-- {
				err := c.run(ctx)
				e, ok := errors.AsType[*skyl.Error](err)
				if !ok || retries == 0 || !errors.Is(e, skyl.ErrRateLimit) && !errors.Is(e, skyl.ErrServer) {
					return err
				}
				select {
				case <-time.After(max(e.RetryAfter, 5*time.Second)):
				case <-ctx.Done():
					return err
				}
			}
		}
	}
	return checks
}
