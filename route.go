package skyl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

// A route is one call's dealings with one target.
type route struct {
	*target
	model     string
	request   *Request
	err       error     // of the last attempt
	refusal   error     // of the pacer, since the last attempt
	notBefore time.Time // set while the last failure gave a wait hint
	tried     bool      // in this round
	dead      bool      // for the rest of the call
	skipped   bool      // passed over for its breaker
	stripped  bool      // request has lost its reasoning
}

func newRoute(t *target, model string, req *Request) route {
	r := route{target: t, model: cmp.Or(t.Model, model), request: req}
	if !t.primary {
		own := *req
		own.Model, own.ProviderOptions = r.model, t.ProviderOptions
		r.request = &own
	}
	return r
}

func (r *route) ready(now time.Time) bool { return !r.dead && !r.tried && !now.Before(r.notBefore) }

// describe words err for the final error, with the target's name where there are several.
func (r *route) describe(err error, named bool) string {
	if !named {
		return err.Error()
	}
	return fmt.Sprintf("%s/%s: %s", r.name, r.model, strings.TrimPrefix(err.Error(), r.name+": "))
}

// A decision is what follows a failure: route after wait, or with a nil route the end of the call.
type decision struct {
	route    *route
	wait     time.Duration
	newRound bool
	reason   error // why the call ends although it had retries left
}

// decide follows the failure of the current route.
func (c *call) decide(ctx context.Context, err error) decision {
	if ctx.Err() != nil {
		return decision{reason: ctx.Err()}
	}
	r, details, now := c.current, detailsOf(err), clock.Now()
	if details.ReasoningRejected && !r.stripped && r.request != nil {
		if stripped, changed := withoutReasoning(r.request); changed {
			r.request, r.stripped = stripped, true
			return decision{route: r}
		}
	}
	if !isRetryable(err) && !failsOver(err) {
		return decision{}
	}
	// A pacer that refuses the call's last resort has found that the deadline cannot be met.
	r.dead = !isRetryable(err) || r.refusal != nil && !c.admission.HasFallback
	r.tried, r.notBefore = true, time.Time{}
	if details.RetryAfter > 0 {
		r.notBefore = now.Add(c.backoff.afterHint(details.RetryAfter))
	}
	if next := c.pick(now); next != nil {
		return decision{route: next}
	}
	return c.backOff(ctx, now)
}

// failsOver reports whether another target might succeed where one failed with err.
func failsOver(err error) bool {
	return isTransient(err) || isAny(err, ErrQuota, ErrAuth, ErrNotFound, ErrUnsupported, ErrContextLength)
}

// backOff plans the next round, which starts as soon as any target's wait is over.
func (c *call) backOff(ctx context.Context, now time.Time) decision {
	next := decision{newRound: true}
	jittered, lastResort := c.backoff.afterAttempt(c.round), c.allSkipped()
	for i := range c.routes {
		r := &c.routes[i]
		if r.dead || !lastResort && !r.breaker.available() {
			continue
		}
		wait := jittered
		if !r.notBefore.IsZero() {
			wait = max(0, r.notBefore.Sub(now))
		}
		if next.route == nil || wait < next.wait {
			next.route, next.wait = r, wait
		}
	}
	if next.route == nil || c.round >= c.maxRetries {
		return decision{}
	}
	if left, ok := clock.Remaining(ctx); ok && next.wait >= left {
		reason := fmt.Errorf("no time for a retry in %v: %w", next.wait.Round(time.Millisecond), context.DeadlineExceeded)
		return decision{reason: reason}
	}
	if !c.budget.spend() {
		return decision{reason: ErrRetryBudget}
	}
	return next
}

func (c *call) follow(next decision) {
	if !next.newRound {
		c.current = next.route
		return
	}
	c.round++
	c.startRound(next.route)
}

// startRound goes to the first target that is ready, or to planned if other calls have changed that.
func (c *call) startRound(planned *route) {
	for i := range c.routes {
		c.routes[i].tried = false
	}
	c.current = cmp.Or(c.pick(clock.Now()), planned)
}

// pick returns the next route of this round, or nil.
func (c *call) pick(now time.Time) *route {
	lastResort := c.allSkipped()
	for i := range c.routes {
		r := &c.routes[i]
		if !r.ready(now) {
			continue
		}
		if lastResort || r.breaker.claim() {
			return r
		}
		r.skipped = true
	}
	return nil
}

// allSkipped reports whether the breakers would leave the call nowhere to go.
func (c *call) allSkipped() bool {
	for i := range c.routes {
		if r := &c.routes[i]; !r.dead && r.breaker.available() {
			return false
		}
	}
	return true
}

// hasFallback reports whether this round has a route left after the current one.
func (c *call) hasFallback(now time.Time) bool {
	for i := range c.routes {
		if r := &c.routes[i]; r != c.current && r.ready(now) && r.breaker.available() {
			return true
		}
	}
	return false
}

// withoutReasoning returns a copy of req with no reasoning and no signatures, and whether it had any.
func withoutReasoning(req *Request) (stripped *Request, changed bool) {
	own := *req
	own.Messages = slices.Clone(req.Messages)
	for i, m := range own.Messages {
		parts := make([]Part, 0, len(m.Parts))
		for _, part := range m.Parts {
			switch p := part.(type) {
			case Reasoning:
				changed = true
				continue
			case Text:
				changed, p.Opaque = changed || p.Opaque != nil, nil
				part = p
			case Image:
				changed, p.Opaque = changed || p.Opaque != nil, nil
				part = p
			case ToolCall:
				changed, p.Opaque = changed || p.Opaque != nil, nil
				part = p
			}
			parts = append(parts, part)
		}
		own.Messages[i].Parts = parts
	}
	return &own, changed
}
