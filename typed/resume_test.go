package typed_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/typed"
)

func reloaded(t *testing.T, messages []skyl.Message) (loaded []skyl.Message) {
	t.Helper()
	saved, err := json.Marshal(messages)
	wantErr(t, err, nil)
	wantErr(t, json.Unmarshal(saved, &loaded), nil)
	return loaded
}

var threeCalls = calls(call("a", "note", `{"n":1}`), call("b", "note", `{"n":2}`), call("c", "note", `{"n":3}`))

func TestASecondCallbackDoesNotReplaceTheFirst(t *testing.T) {
	tools, ran := recorder()
	client, _ := play(calls(call("a", "note", `{"n":1}`)), says("done"))
	saved := 0
	_, err := typed.Run(t.Context(), client, ask(), tools,
		typed.WithBeforeTools(func(_ context.Context, s *typed.Step) error { s.Decline("a", "no"); return nil }),
		typed.WithBeforeTools(func(context.Context, *typed.Step) error { saved++; return nil }))
	wantErr(t, err, nil)
	if wantRan(t, ran); saved != 1 {
		t.Errorf("the second ran %d times", saved)
	}
}

func TestStopForApprovalAndResume(t *testing.T) {
	tools, ran := recorder()
	client, model := play(threeCalls, says("done"))
	approval := typed.WithBeforeTools(func(_ context.Context, s *typed.Step) error {
		if s.Resumed {
			return nil
		}
		s.Decline("a", "never this one")
		return errStop
	})
	result, err := typed.Run(t.Context(), client, ask(), tools, approval)
	wantErr(t, err, errStop)
	wantRan(t, ran)

	history := reloaded(t, result.Messages)
	if pending := typed.Pending(history); len(pending) != 2 || pending[0].ID != "b" {
		t.Fatalf("pending: %+v", pending)
	}
	history = append(history, skyl.ToolErrorMessage("c", "the user said no"))
	result, err = typed.Run(t.Context(), client, ask(history...), tools, approval)
	wantErr(t, err, nil)
	wantRan(t, ran, 2)
	if sent := resultsIn(model.requests[1].Messages); len(sent) != 3 || sent[0].Content != "not run: never this one" || result.Text() != "done" {
		t.Errorf("the model was sent %+v", sent)
	}
}

func TestResumingDoesNotBypassApproval(t *testing.T) {
	tools, ran := recorder()
	client, _ := play(threeCalls)
	never := typed.WithBeforeTools(func(context.Context, *typed.Step) error { return errStop })
	req := ask()
	for range 2 {
		result, err := typed.Run(t.Context(), client, req, tools, never)
		wantErr(t, err, errStop)
		req = ask(result.Messages...)
	}
	wantRan(t, ran)
}

func TestApprovalSeesOnlyCallsThatCanRun(t *testing.T) {
	tools, ran := recorder()
	client, _ := play(calls(call("a", "note", `{}`), call("b", "note", `{"n":2}`), call("c", "note", `{"n":3}`)), says(""))
	_, err := typed.Run(t.Context(), client, ask(), tools, typed.WithBeforeTools(func(_ context.Context, s *typed.Step) error {
		s.Decline(s.Calls[0].ID, "")
		return nil
	}))
	wantErr(t, err, nil)
	wantRan(t, ran, 3)
}

func TestEachCallRunsOnceWhereverTheRunStops(t *testing.T) {
	for stopAt := range 4 {
		tools, ran := recorder()
		client, _ := play(threeCalls, calls(call("a", "note", `{"n":4}`), call("a", "note", `{"n":5}`)), says("done"))
		var saved []skyl.Message
		saves := 0
		save := func(_ context.Context, s *typed.Step) error {
			saved = reloaded(t, s.Messages)
			if saves++; saves == stopAt+1 {
				return errStop
			}
			return nil
		}
		opts := []typed.Option{tools, inOrder, typed.WithBeforeTools(save), typed.WithAfterTools(save)}
		_, err := typed.Run(t.Context(), client, ask(), opts...)
		wantErr(t, err, errStop)
		result, err := typed.Run(t.Context(), client, ask(saved...), opts...)
		wantErr(t, err, nil)
		wantRan(t, ran, 1, 2, 3, 4)
		wantUsable(t, result.Messages)
	}
}

func TestAnAnsweredIDDoesNotRunThroughItsDuplicate(t *testing.T) {
	tools, ran := recorder()
	client, _ := play(says("done"))
	twice := skyl.Message{Role: skyl.RoleAssistant, Parts: []skyl.Part{call("a", "note", `{"n":1}`), call("a", "note", `{"n":1}`)}}
	_, err := typed.Run(t.Context(), client, ask(skyl.UserText("go"), twice, skyl.ToolResultMessage("a", "noted")), tools)
	wantErr(t, err, nil)
	wantRan(t, ran)
}
