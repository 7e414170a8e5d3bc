package skyl_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func TestHookSeesEveryAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hooks, second journal
		wasted := skyl.Usage{InputTokens: 7}
		f := newFake(failWith(skyl.Error{Kind: skyl.ErrServer, Usage: wasted}), sleepFor(time.Second))
		client := skyl.New(f, hooks.option(), skyl.WithHook(nil), second.option())
		for range 2 {
			resp, err := client.Complete(t.Context(), question())
			wantText(t, resp, err, "from fake")
		}
		id := hooks.events[0].CallID
		want := []skyl.HookEvent{
			{CallID: id, Operation: skyl.OpComplete, Provider: "fake", Model: "m", Err: hooks.events[0].Err, Usage: wasted, WillRetry: true, RetryIn: f.gaps()[0]},
			{CallID: id, Operation: skyl.OpComplete, Provider: "fake", Model: "m", Attempt: 1, Duration: time.Second, Usage: answerUsage},
		}
		wantIs(t, hooks.events[0].Err, skyl.ErrServer)
		if !reflect.DeepEqual(hooks.events[:2], want) || hooks.events[2].CallID == id || len(second.events) != 3 {
			t.Errorf("the hooks saw %+v", hooks.events)
		}
	})
}

func TestHookSeesAStreamsStartAndEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hooks journal
		f := streaming([]beat{then(sleepFor(time.Second)), text("a"), then(sleepFor(2 * time.Second)), done("a")})
		resp, err := collect(t.Context(), skyl.New(f, hooks.option()), question())
		wantText(t, resp, err, "a")
		id := hooks.events[0].CallID
		want := []skyl.HookEvent{
			{CallID: id, Operation: skyl.OpStream, Provider: "fake", Model: "m", Duration: time.Second, FirstContent: time.Second},
			{CallID: id, Operation: skyl.OpStreamEnd, Provider: "fake", Model: "m", Duration: 3 * time.Second, FirstContent: time.Second, Usage: answerUsage},
		}
		if !reflect.DeepEqual(hooks.events, want) {
			t.Errorf("the hooks saw %+v", hooks.events)
		}
	})
}

type spanKey struct{}

// A tracer logs spans, each named after its parent.
type tracer struct{ log []string }

func (r *tracer) StartCall(ctx context.Context, info skyl.CallInfo) (context.Context, func(skyl.CallResult)) {
	return context.WithValue(ctx, spanKey{}, string(info.Operation)), func(result skyl.CallResult) {
		r.log = append(r.log, fmt.Sprintf("%s: %d attempts, %d tokens, %q", info.Operation, result.Attempts, result.Usage.TotalTokens(), result.Response.Text()))
	}
}

func (r *tracer) StartAttempt(ctx context.Context, e skyl.HookEvent) (context.Context, func(skyl.HookEvent)) {
	name := fmt.Sprint(ctx.Value(spanKey{}), "/", e.Attempt)
	return context.WithValue(ctx, spanKey{}, name), func(e skyl.HookEvent) {
		r.log = append(r.log, fmt.Sprintf("%s failed: %t", name, e.Err != nil))
	}
}

func TestObserverWrapsTheCallAndEachAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r tracer
		f := newFake(failWith(skyl.Error{Kind: skyl.ErrServer, Usage: skyl.Usage{InputTokens: 10}}), func(ctx context.Context) error {
			r.log = append(r.log, fmt.Sprint("provider in ", ctx.Value(spanKey{})))
			return nil
		})
		resp, err := collect(t.Context(), skyl.New(f, skyl.WithObserver(&r), skyl.WithObserver(nil)), question())
		wantText(t, resp, err, "from fake")
		want := []string{"stream/0 failed: true", "provider in stream/1", "stream/1 failed: false", `stream: 2 attempts, 15 tokens, "from fake"`}
		if !reflect.DeepEqual(r.log, want) {
			t.Errorf("the observer saw %q", r.log)
		}
	})
}

// A gate is a pacer that takes its step before each admission.
type gate struct {
	step step

	mu         sync.Mutex
	admissions []skyl.Admission
	outcomes   []skyl.Outcome
}

func (g *gate) Admit(ctx context.Context, a skyl.Admission) (func(skyl.Outcome), error) {
	g.mu.Lock()
	g.admissions = append(g.admissions, a)
	g.mu.Unlock()
	if err := g.step(ctx); err != nil {
		return nil, err
	}
	return func(o skyl.Outcome) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.outcomes = append(g.outcomes, o)
	}, nil
}

func TestPacerAdmitsEachAttemptOutsideItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hooks journal
		pacer := &gate{step: sleepFor(time.Minute)}
		req := question()
		req.MaxTokens, req.Priority = 50, skyl.PriorityLow
		client := skyl.New(newFake(limitedFor(time.Hour), succeed),
			skyl.WithPacer(pacer), skyl.WithTimeout(time.Second), skyl.WithRetryAfterCap(10*time.Second), hooks.option())
		resp, err := collect(t.Context(), client, req)
		wantText(t, resp, err, "from fake")

		admission := skyl.Admission{Provider: "fake", Model: "m", InputTokens: req.EstimateInputTokens(), OutputTokens: 50, Priority: skyl.PriorityLow}
		if !reflect.DeepEqual(pacer.admissions, []skyl.Admission{admission, admission}) || hooks.events[1].Queued != time.Minute {
			t.Errorf("admissions %+v, queued for %v", pacer.admissions, hooks.events[1].Queued)
		}
		if o := pacer.outcomes; len(o) != 2 || !errors.Is(o[0].Err, skyl.ErrRateLimit) || o[0].RetryAfter != 10*time.Second || o[1].Usage != answerUsage {
			t.Errorf("outcomes %+v", o)
		}
	})
}

func TestPacersRefusalEndsTheCallAtOnce(t *testing.T) {
	f, pacer := newFake(succeed), &gate{step: limitedFor(time.Hour)}
	_, err := skyl.New(f, skyl.WithPacer(pacer)).Complete(t.Context(), question())
	wantIs(t, err, skyl.ErrRateLimit)
	wantAttempts(t, f, 0)
}
