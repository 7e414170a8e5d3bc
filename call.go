package skyl

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/skyl-go/skyl/internal/clock"
)

// A call is one operation of a Client, from its first attempt to its last.
type call struct {
	*settings
	info      CallInfo
	admission Admission // but for the target
	routes    []route
	current   *route
	round     int
	attempts  int
	usage     Usage
	observed  []func(CallResult)
}

func (c *Client) newCall(op Operation, model string, req *Request) *call {
	call := &call{
		settings: &c.settings,
		info:     CallInfo{Operation: op, Provider: c.targets[0].name, Model: model, Request: req},
	}
	if len(call.hooks)+len(call.observers) > 0 {
		call.info.CallID = fmt.Sprintf("%016x", rand.Uint64())
	}
	targets := c.targets[:1]
	if call.generates() {
		targets = c.targets
		if slices.ContainsFunc(targets, func(t target) bool { return t.Pacer != nil }) {
			call.admission = Admission{InputTokens: req.EstimateInputTokens(), OutputTokens: req.MaxTokens, Priority: req.Priority}
		}
	}
	call.routes = make([]route, len(targets))
	for i := range targets {
		call.routes[i] = newRoute(&targets[i], model, req)
	}
	return call
}

func (c *call) generates() bool {
	return c.info.Operation == OpComplete || c.info.Operation == OpStream
}

// run is the one retry loop. It returns the attempt that succeeded, which the caller must finish.
func (c *call) run(ctx context.Context, try func(context.Context, *attempt) error) (*attempt, error) {
	for _, observer := range c.observers {
		var end func(CallResult)
		ctx, end = observer.StartCall(ctx, c.info)
		c.observed = append(c.observed, end)
	}
	if err := ctx.Err(); err != nil {
		return nil, c.fail(err)
	}
	c.budget.earn()
	c.startRound(&c.routes[0])
	for {
		a, err := c.admit(ctx)
		if err == nil {
			if err = a.run(ctx, try); err == nil {
				return a, nil
			}
		}
		next := c.decide(ctx, err)
		if a != nil {
			a.event.WillRetry, a.event.RetryIn = next.route != nil, next.wait
			a.finish(err)
		}
		if next.route == nil {
			return nil, c.fail(next.reason)
		}
		if err := clock.Sleep(ctx, next.wait); err != nil {
			return nil, c.fail(err)
		}
		c.follow(next)
	}
}

// runUnary runs an operation that is over when try returns.
func runUnary[T any](ctx context.Context, c *call, try func(context.Context, *attempt) (T, error)) (T, error) {
	var result, zero T
	a, err := c.run(ctx, func(ctx context.Context, a *attempt) (err error) {
		if a.route.Timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = clock.WithTimeoutCause(ctx, a.route.Timeout, errAttemptTimeout)
			defer cancel()
		}
		if result, err = try(ctx, a); err != nil {
			return a.explain(ctx, err)
		}
		return nil
	})
	if err != nil {
		return zero, err
	}
	a.finish(nil)
	c.end(a.response, nil)
	return result, nil
}

func (c *call) end(resp *Response, err error) {
	for _, end := range slices.Backward(c.observed) {
		if end != nil {
			end(CallResult{Response: resp, Attempts: c.attempts, Usage: c.usage, Err: err})
		}
	}
}

// fail ends the call with its final error. reason says why it stopped early, or is nil.
func (c *call) fail(reason error) error {
	var texts []string
	var causes []error
	for i := range c.routes {
		r := &c.routes[i]
		for _, err := range [...]error{r.refusal, r.err} {
			if err != nil {
				texts, causes = append(texts, r.describe(err, len(c.routes) > 1)), append(causes, err)
			}
		}
		if r.skipped && r.err == nil && r.refusal == nil {
			texts = append(texts, r.describe(errors.New("skipped after repeated failures"), true))
		}
	}
	if reason != nil && !errors.Is(errors.Join(causes...), reason) {
		texts, causes = append(texts, reason.Error()), append(causes, reason)
	}
	// errors.As takes the first *Error that it meets, which must be the last one that happened.
	if c.current != nil && c.current.err != nil {
		causes = slices.Insert(causes, 0, c.current.err)
	}
	count := fmt.Sprintf("%d attempts", c.attempts)
	if c.attempts == 1 {
		count = "1 attempt"
	}
	err := &callError{text: fmt.Sprintf("%s (after %s)", strings.Join(texts, "; "), count), causes: causes}
	c.end(nil, err)
	return err
}

// A callError is a call's final error. It matches each target's last failure and the reason to stop.
type callError struct {
	text   string
	causes []error
}

func (e *callError) Error() string   { return e.text }
func (e *callError) Unwrap() []error { return e.causes }
