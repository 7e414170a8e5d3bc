package drill

import (
	"net/http"
	"slices"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/pace"
	"github.com/skyl-go/skyl/sandbox"
)

// A Scenario is a bad day, and the option that is meant for it.
type Scenario struct {
	Name, About string
	Load
	// Retries is the usual number of retries.
	Retries int
	// Baseline is what every client but that with fixed backoff has. It may be nil.
	Baseline func(Hosts) skyl.Option
	// RemedyName and Remedy are empty where jitter is all that is needed.
	RemedyName string
	Remedy     func(Hosts) []skyl.Option
}

// Quota returns the load of calls from ten workers for each request a second that quota allows.
func Quota(calls int, quota sandbox.Quota) Load {
	return Load{Calls: calls, Workers: quota.RequestsPerMinute / 6, Provider: []sandbox.Option{sandbox.WithQuota(quota)}}
}

// Scenarios returns those of `skyl drill`.
func Scenarios() []Scenario {
	outage := func(o sandbox.Outage) []sandbox.Option { return []sandbox.Option{sandbox.WithOutage(o)} }
	paced := func(limits pace.Limits) func(Hosts) []skyl.Option {
		return func(Hosts) []skyl.Option { return []skyl.Option{skyl.WithPacer(pace.New(limits))} }
	}
	return append([]Scenario{{
		Name: "blip", About: "1,000 calls at once, and 503 for 5 s", Retries: 8,
		Load: Load{Calls: 1000, Provider: outage(sandbox.Outage{Duration: 5 * time.Second})},
	}, {
		Name: "herd", About: "1,000 calls at once, and 429 with Retry-After for 20 s", Retries: 8,
		Load: Load{Calls: 1000, Provider: outage(sandbox.Outage{Duration: 20 * time.Second, Status: http.StatusTooManyRequests, RetryAfter: true})},
	}, {
		Name: "quota", About: "10,000 calls from 500 workers, and a known quota of 50 a second", Retries: 8,
		Load:       Quota(10_000, sandbox.Quota{RequestsPerMinute: 3000, RequestBurst: 50, WholeSeconds: true}),
		RemedyName: "pacer", Remedy: paced(pace.Limits{RequestsPerMinute: 3000}),
	}, {
		Name: "unknown-quota", About: "10,000 calls from 500 workers, and a quota that no header reveals", Retries: 8,
		Load:       Quota(10_000, sandbox.Quota{RequestsPerMinute: 3000, RequestBurst: 50, WholeSeconds: true, NoHeaders: true}),
		RemedyName: "pacer", Remedy: paced(pace.Limits{}),
	}, {
		Name: "outage", About: "100 calls a second for 60 s, and 503 for all", Retries: 3,
		Load:       Load{Calls: 6000, PerSecond: 100, Provider: outage(sandbox.Outage{})},
		RemedyName: "budget", Remedy: func(Hosts) []skyl.Option { return []skyl.Option{skyl.WithRetryBudget(0.1)} },
	}, {
		Name: "failover", About: "100 calls a second for 100 s, and 503 for the first 60 s (only attempts at the primary are counted)", Retries: 3,
		Load:       Load{Calls: 10_000, PerSecond: 100, Provider: outage(sandbox.Outage{Duration: time.Minute})},
		RemedyName: "fallback", Remedy: func(hosts Hosts) []skyl.Option { return []skyl.Option{FallBack(hosts)} },
	}}, brownouts()...)
}

// FallBack returns the option that falls back to the healthy host.
func FallBack(hosts Hosts) skyl.Option {
	return skyl.WithFallback(skyl.Fallback{Provider: providerAt(hosts.Backup)})
}

// Find returns the named scenario.
func Find(name string) (Scenario, bool) {
	all := Scenarios()
	if i := slices.IndexFunc(all, func(s Scenario) bool { return s.Name == name }); i >= 0 {
		return all[i], true
	}
	return Scenario{}, false
}

// Options returns those of the scenario's client, with or without its remedy.
func (s *Scenario) Options(hosts Hosts, remedy bool) (opts []skyl.Option) {
	if s.Baseline != nil {
		opts = append(opts, s.Baseline(hosts))
	}
	if remedy {
		opts = append(opts, s.Remedy(hosts)...)
	}
	return opts
}
