// Speed times skyl beside the other Go clients, on answers that are held in memory. Every case runs
// once a round in a shuffled order, every answer is checked, and ratios are taken within a round.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/internal/workload"
	"github.com/skyl-go/skyl/interop/peers"
)

// A trial is one client on one kind of work.
type trial struct {
	work string
	peer peers.Peer
	// units is how many deltas or calls one run has.
	units int
	run   func(context.Context) (string, error)
	want  string
	// ours is skyl's trial of the same work and protocol.
	ours *trial

	nanos         []float64 // for a unit, in each round
	allocs, bytes float64
}

func main() {
	rounds := flag.Int("rounds", 21, "how many times each case is timed")
	span := flag.Duration("span", 80*time.Millisecond, "the least time for one case in one round")
	flag.Parse()
	runtime.GOMAXPROCS(1) // so that the collector's work is counted
	trials := plan()
	for range max(*rounds, 1) {
		for _, i := range rand.Perm(len(trials)) {
			if err := trials[i].measure(*span); err != nil {
				log.Fatalf("%s, %s: %v", trials[i].work, trials[i].peer, err)
			}
		}
	}
	fmt.Println("| Work | Protocol | Client | µs | Allocations | Bytes | Time against skyl |\n|---|---|---|--:|--:|--:|--:|")
	for _, t := range trials {
		ratios := make([]float64, len(t.nanos))
		for round := range ratios {
			ratios[round] = t.nanos[round] / t.ours.nanos[round]
		}
		fmt.Printf("| %s | %s | %s | %.2f | %.1f | %.0f | %.1f × |\n", t.work, t.peer.Protocol, t.peer.Name, median(t.nanos)/1000, t.allocs, t.bytes, median(ratios))
	}
}

func plan() (trials []*trial) {
	const short = "The capital of France is Paris."
	deltas := workload.Deltas(1000)
	for _, work := range []string{"delta", "large call", "small call"} {
		for _, protocol := range workload.Protocols {
			first := len(trials)
			for _, peer := range slices.Concat([]peers.Peer{peers.Skyl(protocol)}, peers.Community, peers.Vendors) {
				if peer.Protocol != protocol {
					continue
				}
				host := &wiretest.Host{Body: workload.Answer(protocol, short), Header: http.Header{"Content-Type": {"application/json"}}, Forget: true}
				client := peer.Open(peers.Host{URL: "https://127.0.0.1", Key: "key", HTTP: host.Client()})
				t := &trial{work: work, peer: peer, units: 1, run: client(workload.Small(protocol)).Complete, want: short}
				switch work {
				case "delta":
					host.Body, host.Header = workload.Stream(protocol, deltas).String(), http.Header{"Content-Type": {"text/event-stream"}}
					t.units, t.run, t.want = len(deltas), client(workload.Small(protocol)).Stream, strings.Join(deltas, "")
				case "large call":
					t.run = client(workload.Large(protocol, 100)).Complete
				}
				trials = append(trials, t)
				t.ours = trials[first]
			}
		}
	}
	return trials
}

func (t *trial) measure(span time.Duration) error {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start, units := time.Now(), 0.0
	for ; units == 0 || time.Since(start) < span; units += float64(t.units) {
		if text, err := t.run(context.Background()); err != nil || text != t.want {
			return errors.Join(fmt.Errorf("the answer is %.80q", text), err)
		}
	}
	t.nanos = append(t.nanos, float64(time.Since(start))/units)
	runtime.ReadMemStats(&after)
	t.allocs, t.bytes = float64(after.Mallocs-before.Mallocs)/units, float64(after.TotalAlloc-before.TotalAlloc)/units
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
