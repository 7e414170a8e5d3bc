package skyl_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/pace"
)

// turnOf returns a turn of a conversation, which grows with each.
func turnOf(conversation, turn int) *skyl.Request {
	req := question()
	req.System = fmt.Sprint("Topic ", conversation)
	for range turn {
		req.Messages = append(req.Messages, skyl.AssistantText("Go on."), skyl.UserText(fmt.Sprint(turn)))
	}
	return req
}

func whoAnswers(t *testing.T, client *skyl.Client, req *skyl.Request) string {
	t.Helper()
	resp, err := client.Complete(t.Context(), req)
	if err != nil {
		t.Error(err)
		return ""
	}
	return resp.Provider
}

func poolOf(hosts []*fake, opts ...skyl.Option) *skyl.Client {
	for i, host := range hosts[1:] {
		opts = append(opts, skyl.WithReplica(skyl.Replica{Provider: host, Weight: float64(i + 2)}))
	}
	return skyl.New(hosts[0], opts...)
}

func threeHosts() []*fake {
	return []*fake{named("a", succeed), named("b", succeed), named("c", succeed)}
}

func TestConversationsSpreadByWeightAndStayInAnyProcess(t *testing.T) {
	const conversations = 3000
	hosts := threeHosts()
	client, another := poolOf(hosts), poolOf(threeHosts())
	for i := range conversations {
		if first, later := whoAnswers(t, client, turnOf(i, 0)), whoAnswers(t, another, turnOf(i, 2)); first != later {
			t.Fatalf("conversation %d moved from %s to %s", i, first, later)
		}
	}
	for i, host := range hosts {
		if share := float64(host.attempts()) / conversations; math.Abs(share-float64(i+1)/6) > 0.03 {
			t.Errorf("%s has %.2f of the traffic", host.name, share)
		}
	}
}

func TestOnlyAFailingDeploymentsConversationsMove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts, spare := threeHosts(), named("spare", succeed)
		client, healthy := poolOf(hosts, fallBackTo(spare)), poolOf(threeHosts())
		hosts[1].become(failAs(skyl.ErrServer))
		for i := range 300 {
			home, now := whoAnswers(t, healthy, turnOf(i, 0)), whoAnswers(t, client, turnOf(i, 0))
			if home != "b" && now != home {
				t.Fatalf("conversation %d moved from %s to %s", i, home, now)
			}
		}
		wantAttempts(t, hosts[1], 5)
		wantAttempts(t, spare, 0)

		hosts[0].become(failAs(skyl.ErrServer))
		hosts[2].become(failAs(skyl.ErrAuth))
		wantAnswerFrom(t, client, question(), "spare")
	})
}

func TestAReplicaGetsTheRequestsOptionsAndItsOwnModel(t *testing.T) {
	replica, req := named("replica", succeed), question()
	req.ProviderOptions = map[string]any{"top_k": 5}
	client := skyl.New(newFake(succeed), skyl.WithReplica(skyl.Replica{Provider: replica, Model: "m-west", Weight: 1e9}))
	wantAnswerFrom(t, client, req, "replica")
	if got := replica.requests[0]; got.Model != "m-west" || got.ProviderOptions["top_k"] != 5 || req.Model != "m" {
		t.Errorf("it was sent %+v, of %+v", got, req)
	}
}

func TestNoCallQueuesAtOneDeploymentWhileAnotherIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const calls = 42
		hosts, spare := threeHosts(), named("spare", succeed)
		oneASecond := func() skyl.Pacer { return pace.New(pace.Limits{RequestsPerMinute: 60}) }
		client := skyl.New(hosts[0], skyl.WithPacer(oneASecond()), fallBackTo(spare),
			skyl.WithReplica(skyl.Replica{Provider: hosts[1], Pacer: oneASecond()}),
			skyl.WithReplica(skyl.Replica{Provider: hosts[2], Pacer: oneASecond()}))
		start := time.Now()
		var callers sync.WaitGroup
		for range calls { // all have the same home
			callers.Go(func() { whoAnswers(t, client, question()) })
		}
		callers.Wait()
		wantAttempts(t, spare, 0)
		if took := time.Since(start); took > (calls/3+2)*time.Second {
			t.Errorf("they took %v: %d, %d and %d", took, hosts[0].attempts(), hosts[1].attempts(), hosts[2].attempts())
		}
	})
}

// metered answers after a second, within a quota that it does not reveal.
func metered(perSecond int) step {
	quota := pace.New(pace.Limits{RequestsPerMinute: 60 * perSecond, Burst: time.Second})
	return func(ctx context.Context) error {
		done, err := quota.TryAdmit(ctx, skyl.Admission{})
		if err != nil {
			return limitedFor(time.Second)(ctx)
		}
		done(skyl.Outcome{})
		return sleepFor(time.Second)(ctx)
	}
}

func TestConversationsStayWhileEveryDeploymentIsUnderItsQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const conversations, turns = 250, 20 // at 25 turns a second, of 35
		learning := func() skyl.Pacer { return pace.New(pace.Limits{}) }
		client := skyl.New(named("a", metered(5)), skyl.WithPacer(learning()),
			skyl.WithReplica(skyl.Replica{Provider: named("b", metered(10)), Weight: 2, Pacer: learning()}),
			skyl.WithReplica(skyl.Replica{Provider: named("c", metered(20)), Weight: 4, Pacer: learning()}))
		var atHome atomic.Int64
		var callers sync.WaitGroup
		for i := range conversations {
			callers.Go(func() {
				random, answeredBy := rand.New(rand.NewPCG(uint64(i), 0)), map[string]int{}
				for turn := range turns {
					time.Sleep(time.Duration(random.Int64N(int64(18 * time.Second))))
					answeredBy[whoAnswers(t, client, turnOf(i, turn))]++
				}
				atHome.Add(int64(slices.Max(slices.Collect(maps.Values(answeredBy)))))
			})
		}
		callers.Wait()
		share := float64(atHome.Load()) / (conversations * turns)
		if t.Logf("%.1f%% of turns stayed", 100*share); share < 0.95 {
			t.Fail()
		}
	})
}

func TestABrokenReplicaCostsNoCall(t *testing.T) {
	for name, broken := range map[string]skyl.Replica{
		"bad requests":  {Provider: newFake(failAs(skyl.ErrBadRequest))},
		"a hang":        {Provider: newFake(hang)},
		"a stuck queue": {Provider: newFake(succeed), Pacer: &gate{step: hang}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				primary := named("primary", sleepFor(time.Second))
				client := skyl.New(primary)
				wantAnswerFrom(t, client, question(), "primary")
				client = client.With(skyl.WithReplica(broken))
				for i := range 20 {
					start := time.Now()
					primary.become(failAs(skyl.ErrServer), sleepFor(time.Second))
					if wantAnswerFrom(t, client, turnOf(i, 0), "primary"); time.Since(start) > 40*time.Second {
						t.Errorf("call %d took %v", i, time.Since(start))
					}
				}
			})
		})
	}
}
