package skyl_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func breaking(s step) []beat { return []beat{text("half"), then(s)} }

var (
	cutOff = breaking(failAs(skyl.ErrConnection))
	intact = []beat{text("whole"), {event: skyl.StreamEvent{Type: skyl.EventDone}}}
)

func TestABrokenStreamBeginsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var open ledger
		f := streaming(cutOff, breaking(limitedFor(time.Minute)), intact)
		client := skyl.New(f, skyl.WithStreamRestarts(2), skyl.WithMaxRetries(0), skyl.WithPacer(&open), skyl.WithObserver(&open))
		stream, err := client.Stream(t.Context(), question())
		if err != nil {
			t.Fatal(err)
		}
		var seen []string
		for event, err := range skyl.Events(stream) {
			if seen = append(seen, string(event.Type)+event.Text); err != nil {
				t.Fatal(err)
			}
		}
		want := []string{"text_deltahalf", "restart", "text_deltahalf", "restart", "text_deltawhole", "done"}
		if gaps := f.gaps(); !slices.Equal(seen, want) || gaps[0] == 0 || gaps[1] < time.Minute {
			t.Errorf("the reader saw %q, and the gaps were %v", seen, gaps)
		}
		wantStreamsClosed(t, f)
		if left := [...]int64{open.turns.Load(), open.calls.Load(), open.attempts.Load()}; left != [3]int64{} {
			t.Errorf("turns, calls and attempts that never ended: %v", left)
		}
	})
}

func TestWhatARestartedStreamLeavesItsReader(t *testing.T) {
	for name, c := range map[string]struct {
		restarts, attempts int
		second             step
		streams            [][]beat
		text               string
		err                error
	}{
		"one answer":          {1, 2, succeed, [][]beat{cutOff, intact}, "whole", nil},
		"without the option":  {0, 1, succeed, [][]beat{cutOff, intact}, "half", skyl.ErrConnection},
		"too many breaks":     {2, 3, succeed, [][]beat{cutOff}, "half", skyl.ErrConnection},
		"a lasting break":     {3, 1, succeed, [][]beat{breaking(failAs(skyl.ErrRefusal))}, "half", skyl.ErrRefusal},
		"a restart's failure": {3, 2, failAs(skyl.ErrAuth), [][]beat{cutOff}, "half", skyl.ErrAuth},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := streaming(c.streams...)
				f.become(succeed, c.second)
				resp, err := collect(t.Context(), skyl.New(f, skyl.WithStreamRestarts(c.restarts)), question())
				wantIs(t, err, c.err)
				wantText(t, resp, nil, c.text)
				wantAttempts(t, f, c.attempts)
			})
		})
	}
}

func TestARestartFailsOverAtOnceAndSumsItsUsage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := streaming(breaking(failWith(skyl.Error{Kind: skyl.ErrServer, Usage: answerUsage})))
		client := skyl.New(primary, skyl.WithStreamRestarts(1), fallBackTo(named("spare", succeed)))
		resp, took := streamOnce(t, client, question())
		wantText(t, resp, nil, "from spare")
		if usage := resp.Report().Usage(); took != 0 || usage != answerUsage.Add(answerUsage) {
			t.Errorf("after %v the usage is %+v", took, usage)
		}
	})
}

func TestRestartsSpendTheRetryBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := streaming(cutOff)
		client := skyl.New(f, skyl.WithStreamRestarts(100), skyl.WithRetryBudget(0), skyl.WithRetryDelay(1, 1))
		_, err := collect(t.Context(), client, question())
		wantIs(t, err, skyl.ErrRetryBudget, skyl.ErrConnection)
		wantAttempts(t, f, 11)
	})
}
