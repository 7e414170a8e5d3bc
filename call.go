package skyl

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/health"
)

// A call is one operation of a Client, from its first attempt to its last. Only its caller's
// goroutine uses it.
type call struct {
	*settings
	health    *health.Table
	info      CallInfo
	do        operation
	admission Admission // what is the same for every target
	routes    []route
	started   time.Time
	observed  []func(CallResult)

	round     int
	roundAt   time.Time
	noRetries error
	// decisive is the route whose failure is a verdict on the whole call, if any.
	decisive *route

	sent     int
	attempts []Attempt // that have ended
	// sky is set where an attempt may have to run beside another.
	sky *sky

	// Room for the usual call, with one target and one attempt, which then needs no more allocations.
	oneRoute   [1]route
	oneAttempt [1]Attempt
}

func (c *Client) newCall(op Operation, model string, req *Request, do operation) *call {
	call := &call{
		settings: &c.settings, health: c.health, do: do, round: 1,
		info: CallInfo{Operation: op, Provider: c.targets[0].name, Model: model, Request: req},
	}
	if len(call.hooks)+len(call.observers) > 0 {
		call.info.CallID = fmt.Sprintf("%016x", rand.Uint64())
	}
	targets := c.targets[:1]
	if call.generates() {
		targets = c.targets
	}
	call.routes, call.attempts = slices.Grow(call.oneRoute[:0], len(targets)), call.oneAttempt[:0]
	for i := range targets {
		r := newRoute(&targets[i], model, req, call.idleTimeout)
		r.standApartFrom(call.routes)
		call.routes = append(call.routes, r)
	}
	return call
}

// generates reports whether the call asks for an answer. Only those fail over, and have a say in health.
func (c *call) generates() bool {
	return c.info.Operation == OpComplete || c.info.Operation == OpStream
}

// begin starts the call, and returns its context.
func (c *call) begin(ctx context.Context) context.Context {
	ctx = withScope(ctx, c.admission.Scope)
	for _, observer := range c.observers {
		var end func(CallResult)
		ctx, end = observer.StartCall(ctx, c.info)
		c.observed = append(c.observed, end)
	}
	c.started = clock.Now()
	if ctx.Err() == nil {
		c.budget.earn(c.admission.Scope, c.routes)
	}
	return ctx
}

// run is the one retry loop. It returns the attempt that succeeded, which is yet to be recorded.
func (c *call) run(ctx context.Context) (*flight, error) {
	defer c.groundAll() // also if a hook panics
	next := c.plan(ctx)
	for next.action != giveUp {
		landed := c.follow(ctx, next)
		if landed == nil {
			next = c.plan(ctx)
			continue
		}
		if landed.result.err == nil {
			return landed, nil
		}
		c.learn(ctx, landed)
		next = c.plan(ctx)
		c.record(landed, next)
	}
	c.groundAll()
	return nil, c.fail(next.reason)
}

// runWhole runs a call that is over when an attempt has succeeded.
func (c *call) runWhole(ctx context.Context) (result, error) {
	f, err := c.run(c.begin(ctx))
	if err != nil {
		return result{}, err
	}
	c.record(f, step{})
	c.end(f.result.response, nil)
	return f.result, nil
}

// plan returns the next step, and pays for it if it is a retry.
func (c *call) plan(ctx context.Context) step {
	if ctx.Err() != nil && c.decisive == nil && c.sky.busy() {
		return step{action: keepWaiting, wait: unlimited} // its attempts are ending, and one may have its answer
	}
	if ctx.Err() != nil || c.decisive != nil {
		return step{reason: ctx.Err()}
	}
	var room [4]prospect
	s := c.situation(ctx, room[:0])
	next := schedule(&s)
	if next.action != backOff {
		return next
	}
	r, primary := &c.routes[next.target], &c.routes[0]
	switch {
	case c.budget.spend(r.debtor(c.admission.Scope)):
		c.beginRound(s.now, next)
		return next
	case r != primary && s.alive(&s.prospects[0]):
		r.closed = true
	default:
		c.noRetries = ErrRetryBudget
	}
	return c.plan(ctx)
}

// beginRound leaves the primary out of a round that is for a fallback's retry. It would otherwise
// spend its own retries at the fallback's pace.
func (c *call) beginRound(now time.Time, retry step) {
	c.round++
	c.roundAt = now.Add(retry.wait)
	if primary := &c.routes[0]; retry.target != 0 && primary.failures > 0 && !primary.deferred {
		primary.round, primary.backoff = c.round, max(0, primary.backoff-retry.wait)
	}
}

func (c *call) situation(ctx context.Context, prospects []prospect) situation {
	for i := range c.routes {
		r := &c.routes[i]
		p := prospect{history: r.history, primary: r.next.target.primary}
		if len(c.routes) > 1 {
			p.Standing = c.health.Standing(c.subject(r))
			r.skipped = p.Skipped
		}
		if f := r.flight; f != nil {
			p.flying = &progress{started: f.started, lastResort: f.lastResort, working: f.working.Load()}
		}
		prospects = append(prospects, p)
	}
	now := clock.Now()
	return situation{
		prospects: prospects, round: c.round, roundAt: c.roundAt, now: now, spent: now.Sub(c.started),
		left: timeLeft(ctx), maxWait: orUnlimited(c.maxWait), maxRetries: c.maxRetries, noRetries: c.noRetries,
	}
}

func (c *call) subject(r *route) health.Subject {
	return health.Subject{
		Deployment: r.deployment, Model: r.next.model,
		Scope: c.admission.Scope, Streamed: c.info.Operation == OpStream,
	}
}

// follow takes a step, and returns an attempt that landed meanwhile, if any did.
func (c *call) follow(ctx context.Context, next step) *flight {
	if landed := c.sky.landed(); landed != nil {
		return landed
	}
	if next.action == send && ctx.Err() == nil { // a hook may have cancelled it
		return c.send(ctx, next)
	}
	if c.sky != nil {
		return c.sky.await(ctx, next.wait)
	}
	_ = clock.Sleep(ctx, next.wait) // plan sees if ctx has ended
	return nil
}

// learn adds a failed attempt to its route's history.
func (c *call) learn(ctx context.Context, f *flight) {
	r, err := f.route, f.result.err
	// An attempt that the caller cut short says less than the provider's failure before it.
	if ctx.Err() == nil || r.err == nil || !errors.Is(err, ctx.Err()) {
		r.err, r.ended = err, len(c.attempts)+1
	}
	switch {
	case ctx.Err() != nil:
	case r.mend(err):
		r.round = 0 // this is no retry, so it goes at once
	case r.endsCall(err):
		c.decisive = r
	default:
		limit, answer := timeLeft(ctx), c.health.Standing(c.subject(r)).Latency.Slow()
		if maxWait := orUnlimited(c.maxWait); maxWait < limit-answer {
			limit, answer = maxWait, 0
		}
		r.failed(err, c.backoff, limit, answer)
	}
}

func timeLeft(ctx context.Context) time.Duration {
	if left, ok := clock.Remaining(ctx); ok {
		return left
	}
	return unlimited
}

func orUnlimited(limit time.Duration) time.Duration {
	if limit <= 0 {
		return unlimited
	}
	return limit
}
