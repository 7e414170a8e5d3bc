package typed_test

import (
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/sandbox"
	"github.com/skyl-go/skyl/typed"
)

func TestARunStreamsEveryTurn(t *testing.T) {
	server := sandbox.NewInMemory()
	defer server.Close()
	client := skyl.New(anthropic.New(sandbox.Key, anthropic.WithBaseURL(server.URL), anthropic.WithHTTPClient(server.Client())))
	tools, ran := recorder()
	var text string
	turns := 0
	server.Script(sandbox.CallTool("note", `{"n":1}`), sandbox.Reply("It is noted."))
	result, err := typed.Run(t.Context(), client, ask(), tools,
		typed.WithStream(func(e skyl.StreamEvent) error {
			if e.Type == skyl.EventTextDelta {
				text += e.Text
			}
			return nil
		}),
		typed.WithStream(func(e skyl.StreamEvent) error {
			if e.Type == skyl.EventDone {
				turns++
			}
			return nil
		}))
	wantErr(t, err, nil)
	if wantRan(t, ran, 1); text != "It is noted." || result.Text() != text || turns != 2 {
		t.Errorf("streamed %q in %d turns, and returned %q", text, turns, result.Text())
	}

	tools, ran = recorder()
	server.Script(sandbox.CallTool("note", `{"n":2}`))
	result, err = typed.Run(t.Context(), client, ask(), tools, typed.WithStream(func(skyl.StreamEvent) error { return errStop }))
	wantErr(t, err, errStop)
	if wantRan(t, ran); len(result.Messages) != len(ask().Messages) {
		t.Errorf("the stopped turn was kept: %+v", result.Messages)
	}
}
