package provider_test

import (
	"bytes"
	"context"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/sandbox"
)

// A turnstile counts the turns that have not been given back.
type turnstile struct{ open atomic.Int64 }

func (p *turnstile) Admit(context.Context, skyl.Admission) (func(skyl.Outcome), error) {
	p.open.Add(1)
	return func(skyl.Outcome) { p.open.Add(-1) }, nil
}

// attemptsAlive counts the goroutines that are running an attempt.
func attemptsAlive(t *testing.T) int {
	var stacks bytes.Buffer
	if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil {
		t.Fatal(err)
	}
	return strings.Count(stacks.String(), "skyl.(*sky).launch")
}

func TestLosersOnRealSocketsLeaveNothingBehind(t *testing.T) {
	unwell := func(seed uint64) *sandbox.Server {
		server := sandbox.New(sandbox.WithStalls(0.3, 300*time.Millisecond, seed), sandbox.WithCuts(0.2, seed))
		t.Cleanup(server.Close)
		return server
	}
	var turns turnstile
	hanging := sandbox.New(sandbox.WithHang(sandbox.Spell{}))
	t.Cleanup(hanging.Close)
	servers := []*sandbox.Server{hanging, unwell(1), unwell(2)}
	client := skyl.New(onChat.on(hanging), skyl.WithPacer(&turns),
		skyl.WithReplica(skyl.Replica{Provider: onMessages.on(servers[1]), Pacer: &turns}),
		skyl.WithFallback(skyl.Fallback{Provider: onChat.on(servers[2]), Pacer: &turns}),
		skyl.WithHedging(1), skyl.WithHedgeDelay(20*time.Millisecond), skyl.WithTimeout(5*time.Second),
		skyl.WithStreamRestarts(20), skyl.WithRetryDelay(time.Millisecond, 5*time.Millisecond))
	var overtaken atomic.Int64
	client = client.With(skyl.WithHook(func(_ context.Context, e skyl.HookEvent) {
		if e.Overtaken {
			overtaken.Add(1)
		}
	}))
	var callers sync.WaitGroup
	for caller := range 5 {
		callers.Go(func() {
			for i := range 20 {
				req := onMessages.hello()
				req.System = strings.Repeat("a", 20*caller+i)
				stream, err := client.Stream(t.Context(), req)
				if err == nil {
					_, err = skyl.CollectStream(stream, "", "")
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	if overtaken.Load() == 0 || turns.open.Load() != 0 {
		t.Errorf("%d attempts lost, and %d turns are open", overtaken.Load(), turns.open.Load())
	}
	// A server holds a hanging request until its connection is closed.
	left := func() int {
		return attemptsAlive(t) + servers[0].Stats().Open + servers[1].Stats().Open + servers[2].Stats().Open
	}
	for tries := 0; left() > 0; tries++ {
		if time.Sleep(10 * time.Millisecond); tries == 3000 {
			t.Fatalf("%d goroutines or requests are left", left())
		}
	}
}
