//go:build !race

package workload_test

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/internal/workload"
	"github.com/skyl-go/skyl/sandbox"
)

func clientOf(protocol sandbox.Protocol, body string) *skyl.Client {
	return skyl.New(workload.Provider(protocol, "http://127.0.0.1", "key", (&wiretest.Host{Body: body, Forget: true}).Client()))
}

func complete(t testing.TB, protocol sandbox.Protocol, req *skyl.Request) func() {
	client := clientOf(protocol, workload.Answer(protocol, "Paris."))
	return func() {
		if resp, err := client.Complete(context.Background(), req); err != nil || resp.Text() != "Paris." {
			t.Fatal(resp, err)
		}
	}
}

func stream(t testing.TB, protocol sandbox.Protocol, frames workload.Frames) func() {
	client, req := clientOf(protocol, frames.String()), workload.Small(protocol)
	return func() {
		s, err := client.Stream(context.Background(), req)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		deltas := 0
		for s.Next() {
			if s.Event().Text != "" {
				deltas++
			}
		}
		if s.Err() != nil || deltas != len(frames.Deltas) {
			t.Fatal(deltas, s.Err())
		}
	}
}

// scaled is work that comes in any size, with its usual one.
var scaled = []struct {
	name  string
	usual int
	make  func(testing.TB, sandbox.Protocol, int) func()
}{
	{"history", 100, func(t testing.TB, p sandbox.Protocol, n int) func() { return complete(t, p, workload.Large(p, n)) }},
	{"deltas", 1000, func(t testing.TB, p sandbox.Protocol, n int) func() {
		return stream(t, p, workload.Stream(p, workload.Deltas(n)))
	}},
	{"fragments", 1000, func(t testing.TB, p sandbox.Protocol, n int) func() {
		if p == sandbox.Gemini {
			return nil
		}
		return stream(t, p, workload.ToolStream(p, slices.Concat([]string{`{"a":[`}, slices.Repeat([]string{`{"b":1}`, ","}, n/2), []string{`0]}`})))
	}},
}

func TestAllocations(t *testing.T) {
	for _, p := range workload.Protocols {
		for name, c := range map[string]struct {
			most float64
			run  func()
		}{
			"a small call":           {65, complete(t, p, workload.Small(p))},
			"100 turns and 10 tools": {200, complete(t, p, workload.Large(p, 100))},
			"1,000 deltas":           {1500, stream(t, p, workload.Stream(p, workload.Deltas(1000)))},
		} {
			if got := testing.AllocsPerRun(20, c.run); got > c.most {
				t.Errorf("%s, %s: %.0f allocations, want at most %.0f", p, name, got, c.most)
			}
		}
	}
}

func TestMemoryGrowsLinearly(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection empties the pools
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	allocated := func(run func()) float64 {
		var before, after runtime.MemStats
		run()
		runtime.ReadMemStats(&before)
		run()
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for _, p := range workload.Protocols {
		for _, work := range scaled {
			// Buffers grow in steps, so linear is not quite 10. Quadratic would be 100.
			if usual := work.make(t, p, work.usual); usual != nil {
				if growth := allocated(work.make(t, p, 10*work.usual)) / allocated(usual); growth > 15 {
					t.Errorf("%s: 10 times the %s take %.1f times the memory", p, work.name, growth)
				}
			}
		}
	}
}

func BenchmarkWork(b *testing.B) {
	measure := func(name string, run func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
		})
	}
	for _, p := range workload.Protocols {
		measure(string(p)+"/small", complete(b, p, workload.Small(p)))
		for _, work := range scaled {
			for _, n := range []int{work.usual, 10 * work.usual} {
				if run := work.make(b, p, n); run != nil {
					measure(fmt.Sprintf("%s/%s=%d", p, work.name, n), run)
				}
			}
		}
	}
}
