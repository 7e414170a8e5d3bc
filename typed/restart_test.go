package typed_test

import (
	"testing"
	"testing/synctest"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/sandbox"
	"github.com/skyl-go/skyl/typed"
)

func TestAToolCallInAStreamThatRestartsRunsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := sandbox.NewInMemory()
		defer server.Close()
		broken := sandbox.CallTool("note", `{"n":1}`) // short enough to be whole before the break
		broken.Fault = sandbox.FaultStreamError
		server.Script(broken, sandbox.CallTool("note", `{"n":2}`), sandbox.Reply("Done."))
		p := anthropic.New(sandbox.Key, anthropic.WithBaseURL(server.URL), anthropic.WithHTTPClient(server.Client()))

		seen := map[skyl.EventType]int{}
		count := typed.WithStream(func(event skyl.StreamEvent) error {
			seen[event.Type]++
			return nil
		})
		tools, ran := recorder()
		result, err := typed.Run(t.Context(), skyl.New(p, skyl.WithStreamRestarts(1)), ask(), tools, count)
		if err != nil {
			t.Fatal(err)
		}
		wantRan(t, ran, 2)
		wantUsable(t, result.Messages)
		if seen[skyl.EventToolCall] != 2 || seen[skyl.EventRestart] != 1 {
			t.Errorf("the events were %v", seen)
		}
	})
}
