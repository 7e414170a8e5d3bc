package provider_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/sandbox"
)

func TestAStreamClosedEarlyReportsTheUsageSoFar(t *testing.T) {
	// These protocols count the prompt before the answer ends.
	each(t, []subject{onMessages, onVertexClaude}, func(t *testing.T, s subject) {
		synctest.Test(t, func(t *testing.T) {
			server := inMemory(t)
			var last skyl.HookEvent
			client := skyl.New(s.on(server), skyl.WithHook(func(_ context.Context, e skyl.HookEvent) { last = e }))
			whole := must(client.Complete(t.Context(), s.hello())).Usage

			server.Script(sandbox.Fail(sandbox.FaultStreamStall))
			stream := must(client.Stream(t.Context(), s.hello()))
			stream.Close()
			if last.Operation != skyl.OpStreamEnd || !errors.Is(last.Err, context.Canceled) {
				t.Fatalf("the last event is %+v", last)
			}
			if whole.InputTokens == 0 || last.Usage.InputTokens != whole.InputTokens {
				t.Errorf("the hook saw %+v of %+v", last.Usage, whole)
			}
			if reported := skyl.StreamReport(stream).Usage(); reported != last.Usage {
				t.Errorf("the report has %+v, and the hook saw %+v", reported, last.Usage)
			}
		})
	})
}
