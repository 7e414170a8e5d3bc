package typed_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/typed"
)

// A script is a model that plays given turns, and repeats the last.
type script struct {
	skyl.Provider
	turns    []turn
	requests []skyl.Request
}

type turn struct {
	parts []skyl.Part
	stop  skyl.StopReason
	err   error
}

var turnUsage = skyl.Usage{InputTokens: 10, OutputTokens: 3}

func says(text string) turn { return stops(skyl.StopEndTurn, skyl.Text{Text: text}) }

func calls(parts ...skyl.Part) turn { return stops(skyl.StopToolUse, parts...) }

func stops(reason skyl.StopReason, parts ...skyl.Part) turn { return turn{parts: parts, stop: reason} }

func call(id, name, arguments string) skyl.ToolCall {
	return skyl.ToolCall{ID: id, Name: name, Arguments: []byte(arguments)}
}

func play(turns ...turn) (*skyl.Client, *script) {
	s := &script{turns: turns}
	return skyl.New(s, skyl.WithMaxRetries(0)), s
}

func (s *script) Name() string { return "script" }

func (s *script) Complete(_ context.Context, req *skyl.Request) (*skyl.Response, error) {
	next := s.turns[min(len(s.requests), len(s.turns)-1)]
	s.requests = append(s.requests, *req)
	if next.err != nil {
		return nil, next.err
	}
	message := skyl.Message{Role: skyl.RoleAssistant, Parts: next.parts}
	return &skyl.Response{Message: message, StopReason: next.stop, Usage: turnUsage}, nil
}

func ask(messages ...skyl.Message) *skyl.Request {
	if len(messages) == 0 {
		messages = append(messages, skyl.UserText("go"))
	}
	return &skyl.Request{Model: "m", Messages: messages}
}

type number struct {
	N int `json:"n"`
}

// recorder returns the tool "note", for one call at a time, and the numbers that it was run with.
func recorder() (typed.Option, *[]int) {
	ran := new([]int)
	tool := typed.NewTool("note", "Notes a number.", func(_ context.Context, in number) (string, error) {
		*ran = append(*ran, in.N)
		return "noted", nil
	})
	return typed.WithTools(tool), ran
}

var (
	inOrder = typed.WithMaxParallel(1)
	errStop = errors.New("stopped by the test")
)

func resultsIn(messages []skyl.Message) (results []skyl.ToolResult) {
	for _, m := range messages {
		for _, part := range m.Parts {
			if result, ok := part.(skyl.ToolResult); ok {
				results = append(results, result)
			}
		}
	}
	return results
}

// wantUsable fails unless a user could go on talking after messages.
func wantUsable(t *testing.T, messages []skyl.Message) {
	t.Helper()
	if err := ask(append(slices.Clip(messages), skyl.UserText("continue"))...).Validate(); err != nil {
		t.Errorf("the history cannot be continued: %v", err)
	}
}

func wantRan(t *testing.T, ran *[]int, want ...int) {
	t.Helper()
	if !slices.Equal(*ran, want) {
		t.Errorf("the tool ran with %v, want %v", *ran, want)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}
