package skyl_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/skyl-go/skyl"
)

// A step is what a fake does with one attempt.
type step func(context.Context) error

func succeed(context.Context) error { return nil }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func failWith(e skyl.Error) step {
	return func(context.Context) error {
		own := e
		return &own
	}
}

func failAs(kind error) step { return failWith(skyl.Error{Kind: kind}) }

func limitedFor(hint time.Duration) step {
	return failWith(skyl.Error{Kind: skyl.ErrRateLimit, StatusCode: 429, RetryAfter: hint})
}

func sleepFor(d time.Duration) step {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// A fake is a provider that takes its steps in order, and repeats the last.
type fake struct {
	name string
	// streams are what successful attempts at a stream deliver, in order; the last repeats.
	streams [][]beat

	mu       sync.Mutex
	steps    []step
	times    []time.Time
	requests []*skyl.Request
	opened   []*fakeStream
}

func newFake(steps ...step) *fake { return &fake{name: "fake", steps: steps} }

func named(name string, steps ...step) *fake { return &fake{name: name, steps: steps} }

func streaming(streams ...[]beat) *fake {
	return &fake{name: "fake", steps: []step{succeed}, streams: streams}
}

func (f *fake) become(steps ...step) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.steps = steps
}

func (f *fake) attempts() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.times)
}

// gaps returns the time between the starts of attempts.
func (f *fake) gaps() []time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(f.times); i++ {
		gaps = append(gaps, f.times[i].Sub(f.times[i-1]))
	}
	return gaps
}

func (f *fake) attempt(ctx context.Context, req *skyl.Request) error {
	f.mu.Lock()
	next := f.steps[0]
	if len(f.steps) > 1 {
		f.steps = f.steps[1:]
	}
	f.times, f.requests = append(f.times, time.Now()), append(f.requests, req)
	f.mu.Unlock()
	return next(ctx)
}

func (f *fake) Name() string { return f.name }

func (f *fake) Complete(ctx context.Context, req *skyl.Request) (*skyl.Response, error) {
	if err := f.attempt(ctx, req); err != nil {
		return nil, err
	}
	return answer("from " + f.name), nil
}

func (f *fake) Models(ctx context.Context) ([]skyl.ModelInfo, error) {
	return []skyl.ModelInfo{{ID: "m"}}, f.attempt(ctx, nil)
}

func (f *fake) Stream(ctx context.Context, req *skyl.Request) (skyl.Stream, error) {
	if err := f.attempt(ctx, req); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s := &fakeStream{ctx: ctx, beats: []beat{text("from " + f.name), done("from " + f.name)}}
	if len(f.streams) > 0 {
		s.beats = f.streams[min(len(f.opened), len(f.streams)-1)]
	}
	f.opened = append(f.opened, s)
	return s, nil
}

// A beat is an event of a fake stream, or a step that may delay or end it.
type beat struct {
	event skyl.StreamEvent
	step  step
}

func text(delta string) beat {
	return beat{event: skyl.StreamEvent{Type: skyl.EventTextDelta, Text: delta}}
}

func done(whole string) beat {
	return beat{event: skyl.StreamEvent{Type: skyl.EventDone, Response: answer(whole)}}
}

func emit(eventType skyl.EventType) beat { return beat{event: skyl.StreamEvent{Type: eventType}} }

func then(s step) beat { return beat{step: s} }

type fakeStream struct {
	ctx    context.Context
	beats  []beat
	event  skyl.StreamEvent
	err    error
	closed bool
}

func (s *fakeStream) Next() bool {
	for s.err == nil && len(s.beats) > 0 {
		next := s.beats[0]
		if s.beats = s.beats[1:]; next.step == nil {
			if s.event = next.event; s.event.Response != nil {
				s.event.Response = new(*s.event.Response) // beats are shared, and the client completes a response
			}
			return true
		}
		s.err = next.step(s.ctx)
	}
	return false
}

func (s *fakeStream) Event() skyl.StreamEvent { return s.event }
func (s *fakeStream) Err() error              { return s.err }
func (s *fakeStream) Close() error {
	s.closed = true
	return nil
}

var answerUsage = skyl.Usage{InputTokens: 3, OutputTokens: 2}

func answer(text string) *skyl.Response {
	return &skyl.Response{Message: skyl.AssistantText(text), StopReason: skyl.StopEndTurn, Usage: answerUsage}
}

func question() *skyl.Request {
	return &skyl.Request{Model: "m", Messages: []skyl.Message{skyl.UserText("Hello")}}
}

func collect(ctx context.Context, client *skyl.Client, req *skyl.Request) (*skyl.Response, error) {
	stream, err := client.Stream(ctx, req)
	if err != nil {
		return nil, err
	}
	return skyl.CollectStream(stream, "", "")
}

// A journal keeps hook events.
type journal struct {
	mu     sync.Mutex
	events []skyl.HookEvent
}

func (j *journal) option() skyl.Option {
	return skyl.WithHook(func(_ context.Context, e skyl.HookEvent) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.events = append(j.events, e)
	})
}

func wantIs(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("the error %v does not match %q", err, target)
		}
	}
}

func wantAttempts(t *testing.T, f *fake, want int) {
	t.Helper()
	if got := f.attempts(); got != want {
		t.Errorf("%s got %d attempts, want %d", f.name, got, want)
	}
}

func wantText(t *testing.T, resp *skyl.Response, err error, want string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if resp.Text() != want {
		t.Errorf("the answer is %q, want %q", resp.Text(), want)
	}
}
