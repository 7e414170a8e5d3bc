package skyl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

// The causes with which the client cancels an attempt.
var (
	errAttemptTimeout = errors.New("attempt timeout")
	errStreamIdle     = errors.New("stream idle timeout")
)

// An attempt is one request to one target, with all who must hear how it ended.
type attempt struct {
	call      *call
	route     *route
	ctx       context.Context // the caller's, as the observers extended it
	started   time.Time
	event     HookEvent
	response  *Response
	rateLimit RateLimit
	admitted  func(Outcome)
	observed  []func(HookEvent)
}

// admit waits for the current route's pacer. A refusal is not an attempt: nothing was sent.
func (c *call) admit(ctx context.Context) (*attempt, error) {
	r := c.current
	a := &attempt{call: c, route: r, started: clock.Now(), event: HookEvent{
		CallID: c.info.CallID, Operation: c.info.Operation,
		Provider: r.name, Model: r.model, Fallback: !r.primary, Attempt: c.attempts,
	}}
	if r.Pacer != nil && (c.generates() || c.info.Operation == OpEmbed) {
		c.admission.Provider, c.admission.Model, c.admission.HasFallback = r.name, r.model, c.hasFallback(a.started)
		if a.admitted, r.refusal = r.Pacer.Admit(ctx, c.admission); r.refusal != nil {
			return nil, r.refusal
		}
		a.event.Queued = clock.Since(a.started)
		a.started = a.started.Add(a.event.Queued)
	}
	c.attempts++
	return a, nil
}

func (a *attempt) run(ctx context.Context, try func(context.Context, *attempt) error) error {
	for _, observer := range a.call.observers {
		var end func(HookEvent)
		ctx, end = observer.StartAttempt(ctx, a.event)
		a.observed = append(a.observed, end)
	}
	a.ctx = ctx
	var health *breaker
	if a.call.generates() { // only calls that can fail over have a say in it
		health = a.route.breaker
	}
	era := health.begin()
	err := try(ctx, a)
	a.event.Health = health.end(era, err)
	// An attempt that the caller cut short says less than the provider's failure before it.
	if ctx.Err() == nil || a.route.err == nil || !errors.Is(err, ctx.Err()) {
		a.route.err = err
	}
	return err
}

// explain returns the error for an attempt that failed with err under attemptCtx. A provider sees
// only that its context ended; whether the caller or one of the client's limits ended it is known here.
func (a *attempt) explain(attemptCtx context.Context, err error) error {
	if callerErr := a.ctx.Err(); callerErr != nil {
		if errors.Is(err, callerErr) {
			return err
		}
		return fmt.Errorf("%w: %w", callerErr, err)
	}
	var message string
	switch cause := context.Cause(attemptCtx); {
	case errors.Is(cause, errAttemptTimeout):
		message = fmt.Sprintf("no answer within %v", a.route.Timeout)
	case errors.Is(cause, errStreamIdle):
		message = fmt.Sprintf("the stream was silent for %v", a.call.idleTimeout)
	default:
		return err
	}
	details := detailsOf(err)
	if details.StatusCode >= 400 { // the provider's verdict came in time, if not all of its body
		return err
	}
	return &Error{
		Provider: a.route.name, Kind: ErrTimeout, Message: message,
		RequestID: details.RequestID, RateLimit: details.RateLimit, Usage: details.Usage,
	}
}

// finish tells the pacer, the hooks and the observers how the attempt ended.
func (a *attempt) finish(err error) {
	hintCap := a.call.backoff.hintCap
	outcome := Outcome{Usage: a.event.Usage, Err: err, RateLimit: a.rateLimit, MaxHold: hintCap}
	if err != nil {
		details := detailsOf(err)
		outcome.Usage, outcome.RateLimit = details.Usage, details.RateLimit
		outcome.RetryAfter = min(details.RetryAfter, hintCap)
	}
	if a.admitted != nil {
		a.admitted(outcome)
	}
	a.call.usage = a.call.usage.Add(outcome.Usage)
	a.event.Err, a.event.Usage, a.event.Duration = err, outcome.Usage, clock.Since(a.started)
	a.runHooks(a.event)
	for _, end := range slices.Backward(a.observed) {
		if end != nil {
			end(a.event)
		}
	}
}

func (a *attempt) runHooks(event HookEvent) {
	for _, hook := range a.call.hooks {
		hook(a.ctx, event)
	}
}
