package interop_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl/internal/workload"
	"github.com/skyl-go/skyl/interop/peers"
	"github.com/skyl-go/skyl/sandbox"
)

// A stress is one way for a provider to misbehave, and what a client should make of it.
type stress struct {
	name string
	// only is empty for all protocols.
	only     []sandbox.Protocol
	streamed bool
	deadline time.Duration
	// cancel is when the caller gives up. A client that is still busy after a day hangs.
	cancel time.Duration
	steps  func(sandbox.Protocol) []sandbox.Step
	passes func(outcome) bool
}

type outcome struct {
	text     string
	err      error
	attempts int
	took     time.Duration
}

func (o outcome) failedAtOnce() bool { return o.err != nil && o.attempts == 1 && o.took < time.Second }

func (o outcome) failedMidway() bool { return o.failedAtOnce() && o.text != "" }

func (o outcome) recovered() bool { return o.err == nil && o.attempts == 2 && o.text != "" }

func waited(least time.Duration) func(outcome) bool {
	return func(o outcome) bool { return o.recovered() && o.took >= least && o.took <= least*5/4 }
}

func says(text string) func(outcome) bool {
	return func(o outcome) bool { return o.err != nil && strings.Contains(o.err.Error(), text) }
}

func once(step sandbox.Step) func(sandbox.Protocol) []sandbox.Step { return times(1, step) }

func times(n int, step sandbox.Step) func(sandbox.Protocol) []sandbox.Step {
	return func(sandbox.Protocol) []sandbox.Step { return slices.Repeat([]sandbox.Step{step}, n) }
}

func refusal(status int, header, value string) sandbox.Step {
	return sandbox.Step{Status: status, Header: http.Header{header: {value}}}
}

// rewritten plays a healthy stream of deltas, as change leaves it.
func rewritten(change func(string) string, deltas ...string) func(sandbox.Protocol) []sandbox.Step {
	return func(p sandbox.Protocol) []sandbox.Step {
		return []sandbox.Step{{Body: change(workload.Stream(p, deltas).String()), Header: http.Header{"Content-Type": {"text/event-stream"}}}}
	}
}

func stresses() []stress {
	const bubbleEpoch = 946684800 // where the clock of testing/synctest starts
	long := strings.Repeat("x", 5<<20)
	whole := func(text string) func(outcome) bool {
		return func(o outcome) bool { return o.err == nil && o.text == text }
	}
	errorBody := times(9, sandbox.Step{
		Body: `{"type":"error","error":{"code":400,"type":"invalid_request_error","message":"no such thing"}}`, Header: http.Header{"Content-Type": {"application/json"}},
	})
	return []stress{
		{name: "Retry-After in seconds", steps: once(refusal(429, "Retry-After", "20")), passes: waited(20 * time.Second)},
		{name: "Retry-After as a date", steps: once(refusal(429, "Retry-After", time.Unix(bubbleEpoch+20, 0).UTC().Format(http.TimeFormat))), passes: waited(20 * time.Second)},
		{name: "retry-after-ms", steps: once(refusal(429, "Retry-After-Ms", "7500")), passes: waited(7500 * time.Millisecond)},
		{name: "Retry-After of 120 s", steps: once(refusal(429, "Retry-After", "120")), passes: waited(120 * time.Second)},
		{name: "Retry-After of 121 s", steps: once(refusal(429, "Retry-After", "121")), passes: waited(121 * time.Second)},
		{name: "Retry-After of an hour: neither hammers nor hangs", steps: once(refusal(429, "Retry-After", "3600")), passes: func(o outcome) bool {
			return o.failedAtOnce() || o.took >= time.Minute && o.took <= 10*time.Minute
		}},
		{name: "RetryInfo in the body", only: []sandbox.Protocol{sandbox.Gemini}, steps: once(sandbox.Step{Status: 429, RetryAfter: 8 * time.Second}), passes: waited(8 * time.Second)},
		{name: "an empty account is not retried", steps: times(9, sandbox.Fail(sandbox.FaultQuota)), passes: outcome.failedAtOnce},
		{name: "529", steps: once(sandbox.Status(529)), passes: outcome.recovered},
		{name: "x-should-retry: false", steps: once(refusal(500, "X-Should-Retry", "false")), passes: outcome.failedAtOnce},
		{name: "Retry-After past the deadline", deadline: 4 * time.Second, steps: once(refusal(429, "Retry-After", "30")), passes: func(o outcome) bool {
			return o.failedAtOnce() && says("429")(o)
		}},
		{name: "cancelled while waiting", cancel: 900 * time.Millisecond, steps: once(refusal(429, "Retry-After", "30")), passes: outcome.failedAtOnce},
		{name: "stream cut before its last event", streamed: true, steps: once(sandbox.Fail(sandbox.FaultStreamTruncate)), passes: outcome.failedMidway},
		{name: "error as the first frame is retried", streamed: true, steps: once(sandbox.Fail(sandbox.FaultEarlyError)), passes: outcome.recovered},
		{name: "error in mid-stream", streamed: true, steps: once(sandbox.Fail(sandbox.FaultStreamError)), passes: outcome.failedMidway},
		{name: "stall, no deadline", streamed: true, steps: once(sandbox.Fail(sandbox.FaultStreamStall)), passes: func(o outcome) bool { return o.err != nil && o.took < time.Hour }},
		{name: "stall, with a deadline", streamed: true, deadline: 900 * time.Millisecond, steps: once(sandbox.Fail(sandbox.FaultStreamStall)), passes: outcome.failedMidway},
		{name: "a line of 5 MB", streamed: true, steps: rewritten(strings.Clone, long), passes: whole(long)},
		{name: "SSE comments", streamed: true, steps: rewritten(strings.NewReplacer("\n\n", "\n\n: ping\n\n").Replace, "a", "b"), passes: whole("ab")},
		{name: "CRLF", streamed: true, steps: rewritten(strings.NewReplacer("\n", "\r\n").Replace, "a", "b"), passes: whole("ab")},
		{name: "502 in HTML", steps: once(sandbox.Step{Status: 502, Body: "<html><h1>Bad Gateway</h1></html>", Header: http.Header{"Content-Type": {"text/html"}}}), passes: outcome.recovered},
		{name: "an error body in a 200", steps: errorBody, passes: says("no such thing")},
		{name: "an error body in a 200, streamed", streamed: true, steps: errorBody, passes: says("no such thing")},
		{name: "an echoed key stays out of the error", steps: once(sandbox.Step{Status: 401, Message: "Incorrect API key: " + sandbox.Key}), passes: func(o outcome) bool {
			return o.failedAtOnce() && !says(sandbox.Key)(o)
		}},
	}
}

func (s stress) run(t *testing.T, peer peers.Peer) (o outcome) {
	synctest.Test(t, func(t *testing.T) {
		server := sandbox.NewInMemory()
		defer server.Close()
		server.Script(s.steps(peer.Protocol)...)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		defer time.AfterFunc(cmp.Or(s.cancel, 24*time.Hour), cancel).Stop()
		if s.deadline > 0 {
			ctx, cancel = context.WithTimeout(ctx, s.deadline)
			defer cancel()
		}
		// genai retries only when it is told to, so every client is given the same count.
		call := peer.Open(peers.Host{URL: server.URL, Key: sandbox.Key, HTTP: server.Client(), Retries: new(3)})(hello(peer.Protocol, ""))
		ask, start := call.Complete, time.Now()
		if s.streamed {
			ask = call.Stream
		}
		o.text, o.err = ask(ctx)
		o.attempts, o.took = server.Stats().Requests, time.Since(start)
	})
	return o
}

// socketStresses need real connections and each client's own HTTP client.
var socketStresses = []struct {
	name   string
	passes func(*testing.T, peers.Peer) bool
}{
	{"connection aborted in mid-stream", func(t *testing.T, peer peers.Peer) bool {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			frames := workload.Stream(peer.Protocol, []string{"a"})
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, frames.Head, frames.Deltas[0])
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		})
		text, err := peer.Open(peers.Host{URL: url, Key: sandbox.Key})(hello(peer.Protocol, "")).Stream(t.Context())
		return text == "a" && err != nil
	}},
	{"the key does not follow a 307 to another host", keyStaysHome("localhost")},
	{"the key does not follow a 307 to another port", keyStaysHome("127.0.0.1")},
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func keyStaysHome(name string) func(*testing.T, peers.Peer) bool {
	return func(t *testing.T, peer peers.Peer) bool {
		var asked, leaked atomic.Bool
		elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
			leaked.Store(strings.Contains(fmt.Sprint(r.Header, r.URL), sandbox.Key))
			w.WriteHeader(http.StatusBadRequest)
		})
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			asked.Store(true)
			http.Redirect(w, r, strings.Replace(elsewhere, "127.0.0.1", name, 1), http.StatusTemporaryRedirect)
		})
		_, err := peer.Open(peers.Host{URL: url, Key: sandbox.Key, Retries: new(0)})(hello(peer.Protocol, "")).Complete(t.Context())
		return err != nil && asked.Load() && !leaked.Load()
	}
}

// skyl must pass every case on every protocol. With -v this prints how the SDKs fare.
func TestStress(t *testing.T) {
	var table strings.Builder
	row := func(name string, only []sandbox.Protocol, passes func(peers.Peer) (bool, any)) {
		fmt.Fprintf(&table, "\n| %s |", name)
		for _, sdk := range peers.Vendors {
			verdict := "-"
			if only == nil || slices.Contains(only, sdk.Protocol) {
				if ok, seen := passes(peers.Skyl(sdk.Protocol)); !ok {
					t.Errorf("skyl on %s fails %q: %.300s", sdk.Protocol, name, fmt.Sprintf("%+v", seen))
				}
				ok, _ := passes(sdk)
				verdict = map[bool]string{true: "pass", false: "fail"}[ok]
			}
			fmt.Fprintf(&table, " %s |", verdict)
		}
	}
	for _, s := range stresses() {
		row(s.name, s.only, func(peer peers.Peer) (bool, any) {
			o := s.run(t, peer)
			return s.passes(o), []any{o.attempts, o.took, o.err, o.text}
		})
	}
	for _, s := range socketStresses {
		row(s.name, nil, func(peer peers.Peer) (bool, any) { return s.passes(t, peer), nil })
	}
	t.Log(peers.Vendors, &table)
}
