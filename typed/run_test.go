package typed_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/typed"
)

func TestRunReturnsHistoryAndUsage(t *testing.T) {
	tools, ran := recorder()
	client, model := play(calls(call("a", "note", `{"n":1}`)), calls(call("a", "note", `{"n":2}`)), says("done"))
	req := ask(append(make([]skyl.Message, 0, 10), skyl.UserText("go"))...)
	req.Tools = make([]skyl.Tool, 0, 1)
	result, err := typed.Run(t.Context(), client, req, tools, nil)
	wantErr(t, err, nil)
	wantRan(t, ran, 1, 2) // an id may come again in a later turn
	if result.Text() != "done" || len(result.Messages) != 6 || result.Usage.TotalTokens() != 39 {
		t.Errorf("got %+v", result)
	}
	if sent := model.requests[0].Tools; len(sent) != 1 || sent[0].Description != "Notes a number." {
		t.Errorf("the model was offered %+v", sent)
	}
	if req.Messages[:2][1].Role != "" || req.Tools[:1][0].Name != "" {
		t.Error("the run wrote into the request's slices")
	}
}

func TestToolsRunInParallelUpToTheLimit(t *testing.T) {
	for limit, want := range map[int]time.Duration{0: 3 * time.Second, 1: 6 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			sleep := typed.NewTool("sleep", "", func(ctx context.Context, in number) (string, error) {
				time.Sleep(time.Duration(in.N) * time.Second)
				return typed.CallID(ctx), nil
			})
			client, _ := play(calls(call("a", "sleep", `{"n":3}`), call("b", "sleep", `{"n":2}`), call("c", "sleep", `{"n":1}`)), says(""))
			start := time.Now()
			result, err := typed.Run(t.Context(), client, ask(), typed.WithTools(sleep), typed.WithMaxParallel(limit))
			wantErr(t, err, nil)
			ordered := []skyl.ToolResult{{CallID: "a", Content: "a"}, {CallID: "b", Content: "b"}, {CallID: "c", Content: "c"}}
			if took, got := time.Since(start), resultsIn(result.Messages); took != want || !reflect.DeepEqual(got, ordered) {
				t.Errorf("limit %d: took %v, want %v; results %+v", limit, took, want, got)
			}
		})
	}
}

func TestWhatTheModelIsToldOfAToolsOutcome(t *testing.T) {
	picture := skyl.ToolResult{Parts: []skyl.Part{skyl.Image{MediaType: "image/png", Data: []byte{1}}}}
	failed := func(text string) skyl.ToolResult { return skyl.ToolResult{Content: text, IsError: true} }
	for name, tt := range map[string]struct {
		fn   func() (any, error)
		want skyl.ToolResult
	}{
		"empty text": {func() (any, error) { return "", nil }, skyl.ToolResult{}},
		"value":      {func() (any, error) { return []string{"a<b"}, nil }, skyl.ToolResult{Content: `["a<b"]`}},
		"parts":      {func() (any, error) { return picture, nil }, picture},
		"error":      {func() (any, error) { return "half", errors.New("disk full") }, failed("disk full")},
		"mute error": {func() (any, error) { return nil, errors.New("") }, failed("the tool failed")},
		"panic":      {func() (any, error) { panic("oh no") }, failed("the tool panicked: oh no")},
		"goexit":     {func() (any, error) { runtime.Goexit(); return nil, nil }, failed("the tool ended without a result")},
		"not JSON": {
			func() (any, error) { return make(chan int), nil },
			failed("the tool ran, but its result is not JSON: json: unsupported type: chan int"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			tool := typed.NewTool("f", "", func(context.Context, struct{}) (any, error) { return tt.fn() })
			client, model := play(calls(call("a", "f", "")), says("done"))
			var cause error
			_, err := typed.Run(t.Context(), client, ask(), typed.WithTools(tool),
				typed.WithAfterTools(func(_ context.Context, s *typed.Step) error { cause = s.Errors["a"]; return nil }))
			wantErr(t, err, nil)
			tt.want.CallID = "a"
			if got := resultsIn(model.requests[1].Messages); !reflect.DeepEqual(got, []skyl.ToolResult{tt.want}) {
				t.Errorf("got %+v, want %+v", got, tt.want)
			}
			if (cause != nil) != tt.want.IsError || name == "panic" && !strings.Contains(cause.Error(), "run_test.go") {
				t.Errorf("the caller was told %v", cause)
			}
		})
	}
}

func TestUnfitCallsAreAnsweredAndNotRun(t *testing.T) {
	cutOff := call("b", "note", `{"n":2}`)
	cutOff.Incomplete = true
	for reason, unfit := range map[string]skyl.ToolCall{
		"cut off":         cutOff,
		"the same id":     call("a", "note", `{"n":2}`),
		"tools are: note": call("b", "nose", `{"n":2}`),
		"missing":         call("b", "note", `{}`),
		`want "integer"`:  call("b", "note", `{"n":"2"}`),
		"additional":      call("b", "note", `{"n":2,"N":3}`),
		"1e30":            call("b", "note", `{"n":1e30}`),
	} {
		tools, ran := recorder()
		client, _ := play(calls(call("a", "note", `{"n":1}`), unfit), says("done"))
		result, err := typed.Run(t.Context(), client, ask(), tools, inOrder)
		wantErr(t, err, nil)
		wantRan(t, ran, 1)
		if got := resultsIn(result.Messages)[1]; !got.IsError || !strings.Contains(got.Content, reason) {
			t.Errorf("got %+v, want an error with %q", got, reason)
		}
	}
}

func TestCallsOfARefusedTurnAreNotRun(t *testing.T) {
	tools, ran := recorder()
	client, _ := play(stops(skyl.StopRefusal, call("a", "note", `{"n":1}`)))
	result, err := typed.Run(t.Context(), client, ask(), tools)
	wantErr(t, err, nil)
	wantRan(t, ran)
	wantUsable(t, result.Messages)
}

func TestStepLimit(t *testing.T) {
	for name, endless := range map[string]turn{
		"calls": calls(call("a", "note", `{"n":1}`)), "pauses": stops(skyl.StopPaused, skyl.Text{Text: "searching"}),
	} {
		tools, _ := recorder()
		client, model := play(endless)
		result, err := typed.Run(t.Context(), client, ask(), tools, typed.WithMaxSteps(3))
		wantErr(t, err, typed.ErrStepLimit)
		wantUsable(t, result.Messages)
		if len(model.requests) != 3 || result.Usage.InputTokens != 30 {
			t.Errorf("%s: %d requests, usage %+v", name, len(model.requests), result.Usage)
		}
	}
}

func TestAFailedTurnKeepsHistoryAndUsage(t *testing.T) {
	tools, ran := recorder()
	client, _ := play(calls(call("a", "note", `{"n":1}`)), turn{err: &skyl.Error{Kind: skyl.ErrServer, Usage: turnUsage}}, says("done"))
	result, err := typed.Run(t.Context(), client, ask(), tools)
	wantErr(t, err, skyl.ErrServer)
	if len(result.Messages) != 3 || result.Usage.InputTokens != 20 {
		t.Errorf("got %+v", result)
	}
	_, err = typed.Run(t.Context(), client, ask(result.Messages...), tools)
	wantErr(t, err, nil)
	wantRan(t, ran, 1)
}

func TestAForcedToolChoiceHoldsForOneTurn(t *testing.T) {
	tools, _ := recorder()
	client, model := play(calls(call("a", "note", `{"n":1}`)), says("done"))
	req := ask()
	req.ToolChoice = &skyl.ToolChoice{Mode: skyl.ToolChoiceSpecific, Name: "note"}
	_, err := typed.Run(t.Context(), client, req, tools)
	wantErr(t, err, nil)
	if first, second := model.requests[0].ToolChoice, model.requests[1].ToolChoice; first == nil || second != nil || req.ToolChoice == nil {
		t.Errorf("the choices were %v and %v", first, second)
	}
}

func TestAnInterruptedRunAnswersEveryCallAndCanBeSaved(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	runs := 0
	tool := typed.NewTool("f", "", func(context.Context, struct{}) (string, error) {
		runs++
		cancel()
		return "sent", nil
	})
	client, _ := play(calls(call("a", "f", "{}"), call("b", "f", "{}")))
	var saved []skyl.Message
	result, err := typed.Run(ctx, client, ask(), typed.WithTools(tool), inOrder,
		typed.WithAfterTools(func(ctx context.Context, s *typed.Step) error {
			if ctx.Err() == nil {
				saved = s.Messages
			}
			return nil
		}))
	wantErr(t, err, context.Canceled)
	wantUsable(t, result.Messages)
	if got := resultsIn(saved); runs != 1 || len(got) != 2 || got[0].Content != "sent" || !got[1].IsError {
		t.Errorf("%d runs, saved %+v", runs, got)
	}
}

func TestArgumentsThatAreNotAStruct(t *testing.T) {
	sum := typed.NewTool("sum", "", func(_ context.Context, in []int) (int, error) { return in[0] + in[1], nil })
	echo := typed.NewToolWithSchema("echo", "", `{"type":"object","required":["z"]}`,
		func(_ context.Context, in json.RawMessage) (json.RawMessage, error) { return in, nil })
	client, _ := play(calls(call("a", "sum", `{"value":[1,2]}`), call("b", "echo", `{"z":1,"a":2}`), call("c", "echo", `{}`)), says(""))
	result, err := typed.Run(t.Context(), client, ask(), typed.WithTools(sum), typed.WithTools(echo))
	wantErr(t, err, nil)
	if got := resultsIn(result.Messages); got[0].Content != "3" || got[1].Content != `{"z":1,"a":2}` || !got[2].IsError {
		t.Errorf("got %+v", got)
	}
}

type explosive struct{}

func (explosive) Validate() error { panic("in Validate") }

func TestAPanicWhileReadingArgumentsIsReported(t *testing.T) {
	tool := typed.NewTool("f", "", func(context.Context, explosive) (string, error) { return "ran", nil })
	client, _ := play(calls(call("a", "f", "{}")), says(""))
	result, err := typed.Run(t.Context(), client, ask(), typed.WithTools(tool))
	wantErr(t, err, nil)
	if got := resultsIn(result.Messages)[0]; !got.IsError || !strings.Contains(got.Content, "in Validate") {
		t.Errorf("got %+v", got)
	}
}

func TestABadRequestRunsAndSendsNothing(t *testing.T) {
	tools, ran := recorder()
	pending := []skyl.Message{skyl.UserText("go"), {Role: skyl.RoleAssistant, Parts: []skyl.Part{call("toolu_1", "note", `{"n":1}`)}}}
	noop := func(context.Context, chan int) (string, error) { return "", nil }
	for cause, tt := range map[string]struct {
		req *skyl.Request
		opt typed.Option
	}{
		"no Messages":     {req: &skyl.Request{Model: "m"}},
		"no Model":        {req: &skyl.Request{Messages: pending}},
		"has no":          {req: nil},
		"WithTools":       {req: &skyl.Request{Model: "m", Messages: pending, Tools: []skyl.Tool{{Name: "x"}}}},
		"toolu_1":         {req: ask(append(pending, skyl.UserText("continue"))...)},
		"two tools":       {ask(pending...), tools},
		"from NewTool":    {ask(pending...), typed.WithTools(typed.Tool{})},
		"chan int":        {ask(pending...), typed.WithTools(typed.NewTool("f", "", noop))},
		"is nil":          {ask(pending...), typed.WithTools(typed.NewTool[number, string]("f", "", nil))},
		"invalid JSON Sc": {ask(pending...), typed.WithTools(typed.NewToolWithSchema("f", "", `{"type":"text"}`, noop))},
	} {
		client, model := play(says("done"))
		result, err := typed.Run(t.Context(), client, tt.req, tools, tt.opt)
		if !errors.Is(err, skyl.ErrBadRequest) || !strings.Contains(fmt.Sprint(err), cause) || len(model.requests) > 0 || result.Text() != "" {
			t.Errorf("got %v after %d requests, want a bad request with %q", err, len(model.requests), cause)
		}
	}
	wantRan(t, ran)
}
