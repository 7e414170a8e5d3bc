package redispace_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/testenv"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/pace"
	"github.com/skyl-go/skyl/pace/redispace"
	"github.com/skyl-go/skyl/provider/openaicompat"
	"github.com/skyl-go/skyl/sandbox"
)

func connect(t testing.TB, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Redis has its own clock, so these tests read the waits that refusals report, and sit none out.
func refusedFor(t *testing.T, p *redispace.Pacer, a skyl.Admission, outcome skyl.Outcome) time.Duration {
	t.Helper()
	done, err := p.TryAdmit(t.Context(), a)
	if e, ok := errors.AsType[*skyl.Error](err); ok && errors.Is(e, skyl.ErrRateLimit) {
		return e.RetryAfter
	} else if err != nil {
		t.Fatal(err)
	}
	done(outcome)
	return 0
}

func patient(client *redis.Client, name string, limits pace.Limits) *redispace.Pacer {
	return redispace.New(client, name, limits, redispace.WithTimeout(time.Minute))
}

func TestAFleetSharesOneQuota(t *testing.T) {
	t.Run("Redis", func(t *testing.T) { testSharing(t, connect(t, testenv.Redis(t).Addr)) })
	t.Run("Valkey", func(t *testing.T) { testSharing(t, connect(t, testenv.Valkey(t).Addr)) })
}

func testSharing(t *testing.T, client *redis.Client) {
	var none skyl.Admission
	var ok skyl.Outcome

	t.Run("requests, by name", func(t *testing.T) {
		limits := pace.Limits{RequestsPerMinute: 1}
		first, second, other := patient(client, "a}{", limits), patient(client, "a}{", limits), patient(client, "b", limits)
		if refusedFor(t, first, none, ok) != 0 || refusedFor(t, second, none, ok) < 30*time.Second || refusedFor(t, other, none, ok) != 0 {
			t.Error("only the same name must share the limit")
		}
		for _, key := range client.Keys(t.Context(), "*").Val() {
			if !regexp.MustCompile(`^skyl:pace:v1:\{[^{}]+\}(:members)?$`).MatchString(key) || client.TTL(t.Context(), key).Val() <= 0 {
				t.Errorf("the key %s must have one hash tag, and expire", key)
			}
		}
	})

	t.Run("tokens are settled", func(t *testing.T) {
		limits, large := pace.Limits{TokensPerMinute: 100, Burst: time.Minute}, skyl.Admission{InputTokens: 90}
		first, second := patient(client, "tokens", limits), patient(client, "tokens", limits)
		refusedFor(t, first, large, skyl.Outcome{Usage: skyl.Usage{InputTokens: 1}})
		if refusedFor(t, second, large, ok) == 0 {
			t.Error("the estimate was not reserved")
		}
		if refusedFor(t, first, none, ok); refusedFor(t, second, large, ok) != 0 {
			t.Error("the estimate was not given back")
		}
	})

	t.Run("a wait hint", func(t *testing.T) {
		refusedFor(t, patient(client, "hint", pace.Limits{}), none, skyl.Outcome{Err: skyl.ErrRateLimit, RetryAfter: time.Minute})
		if wait := refusedFor(t, patient(client, "hint", pace.Limits{}), none, ok); wait < 30*time.Second || wait > 75*time.Second {
			t.Errorf("another process would wait %v", wait)
		}
	})

	t.Run("one model's hint", func(t *testing.T) {
		limits, spent := pace.Limits{RequestsPerMinute: 6000}, skyl.Admission{Model: "spent"}
		refusedFor(t, patient(client, "models", limits), spent, skyl.Outcome{Err: skyl.ErrRateLimit, RetryAfter: time.Minute})
		other := patient(client, "models", limits)
		if refusedFor(t, other, spent, ok) < 30*time.Second || refusedFor(t, other, skyl.Admission{Model: "well"}, ok) != 0 {
			t.Error("it must hold that model in another process, and no other model")
		}
	})

	t.Run("scopes", func(t *testing.T) {
		limits, a, b := pace.Limits{RequestsPerMinute: 1}, skyl.Admission{Scope: "a"}, skyl.Admission{Scope: "b"}
		first, second := patient(client, "scopes", limits), patient(client, "scopes", limits)
		if refusedFor(t, first, a, ok) != 0 || refusedFor(t, second, b, ok) != 0 || refusedFor(t, second, a, ok) == 0 {
			t.Error("each scope must have the limit once")
		}
	})

	t.Run("a giant holds no small call, and is refunded by an idle process", func(t *testing.T) {
		limits, large := pace.Limits{TokensPerMinute: 6000}, skyl.Admission{InputTokens: 5000}
		first, second := patient(client, "giant", limits), patient(client, "giant", limits)
		done, err := first.Admit(t.Context(), skyl.Admission{InputTokens: 30 << 20 / 4})
		if err != nil {
			t.Fatal(err)
		}
		if refusedFor(t, second, skyl.Admission{InputTokens: 10}, ok) != 0 || refusedFor(t, second, large, ok) == 0 {
			t.Error("only a large call should wait for the giant")
		}
		done(skyl.Outcome{Err: context.Canceled})
		for tries := 0; refusedFor(t, patient(client, "giant", limits), large, ok) > 0; tries++ {
			if time.Sleep(50 * time.Millisecond); tries == 400 { // the debt itself would last 1,200 tries
				t.Fatal("there was no refund")
			}
		}
	})

	t.Run("priority", func(t *testing.T) {
		limits, low := pace.Limits{TokensPerMinute: 100, Burst: time.Minute}, skyl.Admission{InputTokens: 10, Priority: skyl.PriorityLow}
		chat, batch := patient(client, "priority", limits), patient(client, "priority", limits)
		if refusedFor(t, batch, low, ok) != 0 || refusedFor(t, chat, skyl.Admission{InputTokens: 100}, ok) == 0 {
			t.Fatal("the batch should leave too little for the chat")
		}
		if refusedFor(t, batch, low, ok) == 0 {
			t.Error("the batch took tokens that the chat is waiting for")
		}
	})

	t.Run("one round trip", func(t *testing.T) {
		p := patient(client, "trips", pace.Limits{TokensPerMinute: 1e9})
		client.ConfigResetStat(t.Context())
		for range 20 {
			refusedFor(t, p, none, skyl.Outcome{Usage: skyl.Usage{InputTokens: 5}})
		}
		if stats := client.Info(t.Context(), "commandstats").Val(); !strings.Contains(stats, "cmdstat_evalsha:calls=20,") {
			t.Error(stats)
		}
	})

	t.Run("version 1 of the stored state is read", func(t *testing.T) {
		now := client.Time(t.Context()).Val().Unix()
		client.HSet(t.Context(), "skyl:pace:v1:{stored:all}", "at", now, "hold_until", 0, "normal_until", 0, "requests", 11)
		client.HSet(t.Context(), "skyl:pace:v1:{held:all}", "hold_until", now+100)
		if wait := refusedFor(t, patient(client, "held", pace.Limits{RequestsPerMinute: 1}), none, ok); wait < time.Minute {
			t.Errorf("a hold of 100 s is a wait of %v", wait)
		}
		if wait := refusedFor(t, patient(client, "stored", pace.Limits{RequestsPerMinute: 1}), none, ok); wait < 10*time.Minute || wait > 11*time.Minute {
			t.Errorf("a debt of 11 requests is a wait of %v", wait)
		}
	})
}

func TestAProcessGoesOnAtItsShareAndRejoins(t *testing.T) {
	server := testenv.Redis(t)
	client, limits, status := connect(t, server.Addr), pace.Limits{RequestsPerMinute: 20, Burst: time.Minute}, make(chan error, 10)
	p := redispace.New(client, "q", limits, redispace.WithTimeout(2*time.Second), redispace.WithStatusHook(func(err error) { status <- err }))
	refusedFor(t, patient(client, "q", limits), skyl.Admission{}, skyl.Outcome{})
	refusedFor(t, p, skyl.Admission{}, skyl.Outcome{})
	server.Kill()
	if wait := refusedFor(t, p, skyl.Admission{}, skyl.Outcome{}); wait <= 3*time.Second || wait > 6*time.Second || <-status == nil {
		t.Errorf("at half of 20 a minute, the wait is %v", wait)
	}
	server.Start()
	for ; len(status) == 0; time.Sleep(50 * time.Millisecond) {
		refusedFor(t, p, skyl.Admission{}, skyl.Outcome{})
	}
	if err := <-status; err != nil || client.DBSize(t.Context()).Val() == 0 {
		t.Errorf("it did not rejoin: %v", err)
	}
}

func wantAlone(t *testing.T, status <-chan error) {
	t.Helper()
	if <-status == nil {
		t.Fatal("the process did not go alone")
	}
}

func TestABacklogRejoinsWithNoNewArrival(t *testing.T) {
	server, status := testenv.Redis(t), make(chan error, 10)
	p := redispace.New(connect(t, server.Addr), "q", pace.Limits{RequestsPerMinute: 6000},
		redispace.WithFleetSize(1e6), redispace.WithStatusHook(func(err error) { status <- err }))
	server.Kill()
	refusedFor(t, p, skyl.Admission{}, skyl.Outcome{})
	wantAlone(t, status)
	ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour) // alone, its turn is hours away
	defer cancel()
	defer time.AfterFunc(time.Minute, cancel).Stop()
	admitted := make(chan error)
	go func() {
		_, err := p.Admit(ctx, skyl.Admission{})
		admitted <- err
	}()
	server.Start()
	if err := <-admitted; err != nil {
		t.Error(err)
	}
}

func TestAModelThatWasFirstCalledAloneIsNotForgotten(t *testing.T) {
	server, status := testenv.Redis(t), make(chan error, 10)
	p := redispace.New(connect(t, server.Addr), "q", pace.Limits{},
		redispace.WithStatusHook(func(err error) { status <- err }))
	server.Kill()
	busy, rare := skyl.Admission{Model: "busy"}, skyl.Admission{Model: "rare"}
	refusedFor(t, p, rare, skyl.Outcome{Err: skyl.ErrRateLimit, RetryAfter: 3 * time.Second})
	wantAlone(t, status)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	admitted := make(chan error, 1)
	go func() {
		_, err := p.Admit(ctx, rare)
		admitted <- err
	}()
	for server.Start(); len(admitted) == 0; time.Sleep(time.Millisecond) {
		refusedFor(t, p, busy, skyl.Outcome{})
	}
	if err := <-admitted; err != nil {
		t.Error(err)
	}
}

func TestASlowRedisFailsNoCall(t *testing.T) {
	server := testenv.Redis(t)
	connect(t, server.Addr).ClientPause(t.Context(), time.Hour)
	var cause error
	p := redispace.New(connect(t, server.Addr), "q", pace.Limits{}, redispace.WithTimeout(20*time.Millisecond), redispace.WithStatusHook(func(err error) { cause = err }))
	if refusedFor(t, p, skyl.Admission{}, skyl.Outcome{}) != 0 || cause == nil {
		t.Errorf("the cause is %v", cause)
	}
}

const perSecond, callsEach, processes = 100, 150, 4

// TestMain is also one process of the fleet.
func TestMain(m *testing.M) {
	addr, host, isWorker := strings.Cut(os.Getenv("FLEET_WORKER"), " ")
	if !isWorker {
		os.Exit(m.Run())
	}
	pacer := redispace.New(redis.NewClient(&redis.Options{Addr: addr}), "fleet", pace.Limits{RequestsPerMinute: 60 * perSecond})
	client := skyl.New(openaicompat.New(openaicompat.WithBaseURL(host+"/v1"), openaicompat.WithAPIKey(sandbox.Key)), skyl.WithMaxRetries(8), skyl.WithPacer(pacer))
	var calls errgroup.Group
	for range callsEach {
		calls.Go(func() error {
			_, err := client.Complete(context.Background(), wiretest.Hello("m"))
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func TestFourProcesses(t *testing.T) {
	for name, killAt := range map[string]int64{"Redis stays up": -1, "Redis is killed midway": callsEach * processes / 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.Redis(t)
			var arrived atomic.Int64
			host := sandbox.New(sandbox.WithQuota(sandbox.Quota{RequestsPerMinute: 60 * perSecond, RequestBurst: perSecond, NoHeaders: true}),
				sandbox.WithLog(func(sandbox.Request) {
					if arrived.Add(1) == killAt {
						server.Kill()
					}
				}))
			defer host.Close()
			var fleet sync.WaitGroup
			for range processes {
				worker := exec.CommandContext(t.Context(), os.Args[0])
				worker.Env = append(os.Environ(), "FLEET_WORKER="+server.Addr+" "+host.URL)
				fleet.Go(func() {
					if output, err := worker.CombinedOutput(); err != nil {
						t.Errorf("%v: %s", err, output)
					}
				})
			}
			fleet.Wait()
			stats := host.Stats()
			if t.Logf("%d attempts for %d calls", stats.Requests, stats.Answered); stats.Answered != callsEach*processes || stats.Requests*100 >= stats.Answered*105 {
				t.Fail()
			}
		})
	}
}

func BenchmarkAdmit(b *testing.B) {
	p := patient(connect(b, testenv.Redis(b).Addr), "q", pace.Limits{RequestsPerMinute: 1e9})
	for b.Loop() {
		done, err := p.Admit(b.Context(), skyl.Admission{})
		if err != nil {
			b.Fatal(err)
		}
		done(skyl.Outcome{})
	}
}
