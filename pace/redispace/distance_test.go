package redispace_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/testenv"
	"github.com/skyl-go/skyl/pace"
	"github.com/skyl-go/skyl/pace/redispace"
)

const distance = 20 * time.Millisecond

// A distant is a real Redis that is a round trip of distance away in a test's own time. The client
// runs on a goroutine outside the test's bubble, whose clock stands still meanwhile.
type distant struct {
	redis.Scripter
	trips atomic.Int64

	mu      sync.Mutex
	work    chan func() *redis.Cmd
	replies chan *redis.Cmd
}

func newDistant(t *testing.T) *distant {
	d := &distant{Scripter: connect(t, testenv.Redis(t).Addr), work: make(chan func() *redis.Cmd), replies: make(chan *redis.Cmd)}
	go func() {
		for run := range d.work {
			d.replies <- run()
		}
	}()
	t.Cleanup(func() { close(d.work) })
	return d
}

func (d *distant) outside(run func() *redis.Cmd) *redis.Cmd {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.work <- run
	return <-d.replies
}

func (d *distant) EvalSha(_ context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	d.trips.Add(1)
	time.Sleep(distance)
	return d.outside(func() *redis.Cmd { return d.Scripter.EvalSha(context.Background(), sha, keys, args...) })
}

func (d *distant) Eval(_ context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return d.outside(func() *redis.Cmd { return d.Scripter.Eval(context.Background(), script, keys, args...) })
}

// waitsOf admits 2,000 calls a second for two seconds, and returns their mean and longest wait.
func waitsOf(t *testing.T, p skyl.Pacer) (mean, longest time.Duration) {
	const calls = 4000
	var mu sync.Mutex
	var callers sync.WaitGroup
	for range calls {
		callers.Go(func() {
			start := time.Now()
			done, err := p.Admit(t.Context(), skyl.Admission{})
			if err != nil {
				t.Error(err)
				return
			}
			done(skyl.Outcome{})
			mu.Lock()
			defer mu.Unlock()
			mean, longest = mean+time.Since(start)/calls, max(longest, time.Since(start))
		})
		time.Sleep(time.Second / 2000)
	}
	callers.Wait()
	time.Sleep(time.Second) // for the last round trips
	return mean, longest
}

func TestADistantRedisAddsAboutOneRoundTrip(t *testing.T) {
	client := newDistant(t)
	synctest.Test(t, func(t *testing.T) {
		mean, longest := waitsOf(t, redispace.New(client, "q", pace.Limits{RequestsPerMinute: 1e8}))
		t.Logf("calls waited %v, and at most %v", mean, longest)
		if mean < distance || mean > distance*5/4 || longest > 2*distance {
			t.Fail()
		}
	})
}

func TestWithNoLimitsRedisDelaysOnlyTheFirstCalls(t *testing.T) {
	client := newDistant(t)
	synctest.Test(t, func(t *testing.T) {
		p := redispace.New(client, "q", pace.Limits{})
		waitsOf(t, p)
		client.trips.Store(0)
		if _, longest := waitsOf(t, p); longest > 0 || client.trips.Load() > 10 {
			t.Errorf("a call waited %v, and there were %d round trips", longest, client.trips.Load())
		}
	})
}

type unreachable struct{ redis.Scripter }

func (unreachable) EvalSha(context.Context, string, []string, ...any) *redis.Cmd {
	return redis.NewCmdResult(nil, errors.New("connection refused"))
}

func TestAProcessThatStartsWithoutRedisTakesACautiousShare(t *testing.T) {
	for name, c := range map[string]struct {
		fleetSize   int
		least, most int
	}{
		"a twentieth":       {0, 100, 103},
		"its share of four": {4, 500, 513},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := redispace.New(unreachable{}, "q", pace.Limits{RequestsPerMinute: 6000}, redispace.WithFleetSize(c.fleetSize))
				admitted := 0
				for start := time.Now(); time.Since(start) < 20*time.Second; admitted++ {
					done, err := p.Admit(t.Context(), skyl.Admission{})
					if err != nil {
						t.Fatal(err)
					}
					done(skyl.Outcome{})
				}
				if admitted < c.least || admitted > c.most+1 {
					t.Errorf("it admitted %d of the fleet's 2,000", admitted)
				}
			})
		})
	}
}

func TestALoneProcessThatLosesCallsGrowsToTheWholeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := redispace.New(unreachable{}, "q", pace.Limits{RequestsPerMinute: 600})
		admittedIn := func(seconds int) (admitted int) {
			for range seconds * 20 {
				admitted += int(1 - min(refusedFor(t, p, skyl.Admission{}, skyl.Outcome{}), 1))
				time.Sleep(time.Second / 20)
			}
			return admitted
		}
		admittedIn(150)
		if admitted := admittedIn(10); admitted < 95 || admitted > 105 {
			t.Errorf("it admitted %d of 100", admitted)
		}
	})
}
