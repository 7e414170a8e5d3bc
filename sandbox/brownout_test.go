package sandbox_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl/sandbox"
)

func timeOfAnswer(t *testing.T, server *sandbox.Server) time.Duration {
	start := time.Now()
	post(t, server, chat, sandbox.Key, hello)
	return time.Since(start)
}

func TestLatencyHasItsMedianTailAndStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := inMemory(t, sandbox.WithLatency(time.Second, 0), sandbox.WithLatencyTail(3*time.Second, 1),
			sandbox.WithStalls(0.1, time.Minute, 1))
		var usual []time.Duration
		for range 4000 {
			if took := timeOfAnswer(t, server); took != time.Minute {
				usual = append(usual, took)
			}
		}
		slices.Sort(usual)
		median, p99 := usual[len(usual)/2].Seconds(), usual[len(usual)*99/100].Seconds()
		if math.Abs(median-1) > 0.05 || math.Abs(p99-3) > 0.3 || math.Abs(float64(len(usual))-3600) > 60 {
			t.Errorf("%d did not stall, with a median of %.2f s and a p99 of %.2f s", len(usual), median, p99)
		}
	})
}

func TestASlowSpellBeginsAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spell := sandbox.Spell{Start: time.Second, Duration: 5 * time.Second}
		server := inMemory(t, sandbox.WithLatency(time.Second, 0), sandbox.WithSlowSpell(spell, 4*time.Second))
		got := []time.Duration{timeOfAnswer(t, server), timeOfAnswer(t, server), timeOfAnswer(t, server)}
		if !slices.Equal(got, []time.Duration{time.Second, 5 * time.Second, time.Second}) {
			t.Errorf("the answers took %v", got)
		}
	})
}

func TestOnlyStreamsAreCut(t *testing.T) {
	server := inMemory(t, sandbox.WithCuts(1, 1))
	streamed := post(t, server, chat, sandbox.Key, strings.Replace(hello, "{", `{"stream":true,`, 1)).body
	whole := post(t, server, chat, sandbox.Key, hello).body
	if !strings.Contains(streamed, "This") || strings.Contains(streamed, "[DONE]") || !strings.Contains(whole, "usage") {
		t.Errorf("the stream is %s, and the whole answer %s", streamed, whole)
	}
}
