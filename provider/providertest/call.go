package providertest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/skyl-go/skyl"
)

// A mode is one of the two ways to get a turn.
type mode string

const (
	plain    mode = "Complete"
	streamed mode = "Stream"
)

// inBothModes returns a check's function, whose error says which way failed.
func inBothModes(fn func(context.Context, mode) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, m := range []mode{plain, streamed} {
			if err := fn(ctx, m); err != nil {
				return fmt.Errorf("%s: %w", m, err)
			}
		}
		return nil
	}
}

func question(model, text string) *skyl.Request {
	return &skyl.Request{Model: model, MaxTokens: 4096, Messages: []skyl.Message{skyl.UserText(text)}}
}

// call gets a turn, and checks what must hold for every call.
func (m mode) call(ctx context.Context, p skyl.Provider, shared *skyl.Request) (resp *skyl.Response, err error) {
	req := *shared
	// With spare capacity, an append to the caller's slices shows.
	req.Messages, req.Tools = slices.Grow(req.Messages, 1), slices.Grow(req.Tools, 1)
	before := fingerprint(req)
	if m == streamed {
		resp, err = stream(ctx, p, &req)
	} else if resp, err = p.Complete(ctx, &req); resp == nil && err == nil {
		err = errors.New("neither a response nor an error was returned")
	}
	if after := fingerprint(req); !bytes.Equal(before, after) {
		return nil, fmt.Errorf("a provider must not change the request, and it went from\n%s to\n%s", before, after)
	}
	return resp, err
}

func fingerprint(req skyl.Request) []byte {
	req.Messages, req.Tools = req.Messages[:cap(req.Messages)], req.Tools[:cap(req.Tools)]
	data, err := json.Marshal(req)
	if err != nil {
		return []byte(err.Error())
	}
	return data
}

// stream reads a stream to its end, and checks its events against its response.
func stream(ctx context.Context, p skyl.Provider, req *skyl.Request) (*skyl.Response, error) {
	s, err := p.Stream(ctx, req)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	var seen transcript
	for s.Next() {
		if err := seen.add(s.Event()); err != nil {
			return nil, err
		}
	}
	switch err = s.Err(); {
	case s.Next():
		return nil, errors.New("an ended stream must stay ended, and Next reported true again")
	case err != nil && seen.done != nil:
		return nil, fmt.Errorf("a stream ends with EventDone or an error, and this one had both: %s", err.Error())
	case err != nil:
		return nil, err
	case seen.done == nil:
		return nil, errors.New("a stream ends with EventDone or an error, and this one had neither")
	}
	s.Close() // and again when deferred, which must be harmless
	return seen.done, seen.matchesResponse()
}

// A transcript is what a stream's events have said.
type transcript struct {
	text, reasoning string
	calls           []skyl.ToolCall
	done            *skyl.Response
}

func (t *transcript) add(event skyl.StreamEvent) error {
	if t.done != nil {
		return fmt.Errorf("EventDone is the last event, and %s followed it", event.Type)
	}
	switch event.Type {
	case skyl.EventTextDelta:
		t.text += event.Text
	case skyl.EventThinkingDelta:
		t.reasoning += event.Text
	case skyl.EventToolCall:
		if event.ToolCall == nil {
			return errors.New("EventToolCall has no ToolCall")
		}
		t.calls = append(t.calls, *event.ToolCall)
	case skyl.EventDone:
		t.done = event.Response
		if t.done == nil || event.Usage == nil || *event.Usage != t.done.Usage || event.StopReason != t.done.StopReason {
			return errors.New("EventDone must have the Response, with the same Usage and StopReason beside it")
		}
	default:
	}
	return nil
}

func (t *transcript) matchesResponse() error {
	var reasoning string
	for _, part := range t.done.Message.Parts {
		if thought, ok := part.(skyl.Reasoning); ok {
			reasoning += thought.Text
		}
	}
	sameCall := func(a, b skyl.ToolCall) bool {
		return a.ID == b.ID && a.Name == b.Name && bytes.Equal(a.Arguments, b.Arguments)
	}
	switch {
	case t.text != t.done.Text():
		return fmt.Errorf("the deltas spell %q and the response says %q", t.text, t.done.Text())
	case t.reasoning != reasoning:
		return fmt.Errorf("the thinking deltas spell %q and the response has %q", t.reasoning, reasoning)
	case !slices.EqualFunc(t.calls, t.done.ToolCalls(), sameCall):
		return fmt.Errorf("the %d EventToolCall events are not the response's %d calls", len(t.calls), len(t.done.ToolCalls()))
	}
	return nil
}

// classified returns the details of err, if it is the provider's own error of that kind.
func classified(p skyl.Provider, err, kind error) (*skyl.Error, error) {
	e, ok := errors.AsType[*skyl.Error](err)
	switch {
	case err == nil:
		return nil, fmt.Errorf("the call succeeded, want an error of the kind %q", kind.Error())
	case !ok:
		return nil, fmt.Errorf("got a %v, want a *skyl.Error: %w", reflect.TypeOf(err), err)
	case !errors.Is(e.Kind, kind):
		return nil, fmt.Errorf("want the kind %q, got: %w", kind.Error(), err)
	case e.Provider != p.Name():
		return nil, fmt.Errorf("the error names the provider %q, want %q", e.Provider, p.Name())
	}
	return e, nil
}
