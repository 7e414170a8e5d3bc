package drill

import (
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/pace"
	"github.com/skyl-go/skyl/sandbox"
)

// BadSpell is the part of a streamed drill in which its provider is slow, or hangs.
var BadSpell = sandbox.Spell{Start: 5 * time.Minute, Duration: 3 * time.Minute}

// Streams returns the load of 9,000 streamed calls in 15 minutes, each with 30 s. Both hosts take a
// median of 0.7 s and a p99 of 1.6 s, and the primary has trouble too.
func Streams(seed uint64, trouble ...sandbox.Option) Load {
	usual := func(seed uint64) []sandbox.Option {
		return []sandbox.Option{
			sandbox.WithLatency(700*time.Millisecond, rejectionTime), sandbox.WithLatencyTail(1600*time.Millisecond, seed),
		}
	}
	return Load{
		Calls: 9000, PerSecond: 10, Deadline: 30 * time.Second, Streamed: true,
		Provider: append(usual(2*seed), trouble...), Backup: usual(2*seed + 1),
	}
}

func brownouts() []Scenario {
	hedge := func(Hosts) []skyl.Option { return []skyl.Option{skyl.WithHedging(0.05)} }
	quota := func(perSecond int) []sandbox.Option {
		q := sandbox.Quota{RequestsPerMinute: 60 * perSecond, RequestBurst: perSecond, NoHeaders: true, WholeSeconds: true}
		return []sandbox.Option{sandbox.WithQuota(q)}
	}
	return []Scenario{{
		Name: "tail", About: "9,000 streams with a fallback, and 2.5% of attempts stall for 25 s", Retries: 3,
		Load:     Streams(1, sandbox.WithStalls(0.025, 25*time.Second, 1)),
		Baseline: FallBack, RemedyName: "hedge", Remedy: hedge,
	}, {
		Name: "brownout", About: "9,000 streams with a fallback, and 3 minutes in which each takes 17 s longer", Retries: 3,
		Load:     Streams(1, sandbox.WithSlowSpell(BadSpell, 17*time.Second)),
		Baseline: FallBack, RemedyName: "hedge", Remedy: hedge,
	}, {
		Name: "pool", Retries: 3,
		About: "30 calls a second, and unknown quotas of 5, 10 and 20 (only attempts at the first are counted)",
		Load: Load{
			Calls: 9000, PerSecond: 30, Deadline: 30 * time.Second,
			Provider: quota(5), Replicas: [][]sandbox.Option{quota(10), quota(20)},
		},
		RemedyName: "pool", Remedy: Pool,
	}}
}

// Pool returns the options that share the traffic with the replicas, and learn the quota of each.
func Pool(hosts Hosts) []skyl.Option {
	learning := func() skyl.Pacer { return pace.New(pace.Limits{}) }
	return append(Replicas(hosts, learning), skyl.WithPacer(learning()))
}

// Replicas returns an option for each of them, with a pacer from newPacer.
func Replicas(hosts Hosts, newPacer func() skyl.Pacer) (opts []skyl.Option) {
	for _, host := range hosts.Replicas {
		opts = append(opts, skyl.WithReplica(skyl.Replica{Provider: providerAt(host), Pacer: newPacer()}))
	}
	return opts
}
