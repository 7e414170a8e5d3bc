package provider_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/sandbox"
)

// A recorder keeps a client's hook events.
type recorder []skyl.HookEvent

func (r *recorder) option() skyl.Option {
	return skyl.WithHook(func(_ context.Context, e skyl.HookEvent) { *r = append(*r, e) })
}

func (s subject) retrying(host *wiretest.Host, opts ...skyl.Option) (*skyl.Client, *recorder) {
	events := &recorder{}
	return skyl.New(s.at(host).Provider(), append(opts, events.option())...), events
}

func eachInBubble(t *testing.T, subjects []subject, test func(*testing.T, subject)) {
	each(t, subjects, func(t *testing.T, s subject) { synctest.Test(t, func(t *testing.T) { test(t, s) }) })
}

func TestFailuresAreRetriedByTheirCause(t *testing.T) {
	throttled := http.Header{"X-Amzn-Errortype": {"ThrottlingException"}}
	for _, c := range []struct {
		name      string
		subject   subject
		host      wiretest.Host
		kind      error
		attempts  int
		leastWait time.Duration
	}{
		{"empty balance", onChat, wiretest.Host{Status: 429, Body: `{"error":{"message":"Quota used up.","type":"insufficient_quota","code":"insufficient_quota"}}`}, skyl.ErrQuota, 1, 0},
		{"spent credit", onResponses, wiretest.Host{Status: 429, Body: `{"error":{"message":"Quota used up.","code":"credit_balance_exhausted"}}`}, skyl.ErrQuota, 1, 0},
		{"fractional wait", onGemini, wiretest.Host{Status: 429, Body: `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"12.500000001s"}]}}`}, skyl.ErrRateLimit, 6, 12500 * time.Millisecond},
		{"throttling is no overflow", onConverse, wiretest.Host{Status: 429, Header: throttled, Body: `{"message":"Too many tokens, please wait before trying again."}`}, skyl.ErrRateLimit, 6, 0},
		{"daily throttling", onConverse, wiretest.Host{Status: 429, Header: throttled, Body: `{"message":"Too many tokens per day, please wait before trying again."}`}, skyl.ErrQuota, 1, 0},
		{"one layer of retries", onChat, wiretest.Host{Status: 500, Body: `{"error":{"message":"boom"}}`}, skyl.ErrServer, 6, 0},
		{"bad sample", compat("groq"), wiretest.Host{Status: 400, Body: `{"error":{"type":"invalid_request_error","code":"tool_use_failed","message":"No tool was called.","failed_generation":"maybe"}}`}, skyl.ErrBadOutput, 1, 0},
		{"Google's shape for Claude", onVertexClaude, wiretest.Host{Status: 429, Body: `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"Per-minute token quota exceeded."}}`}, skyl.ErrRateLimit, 6, 0},
		{"overload inside a 200", onMessages, wiretest.Host{Body: frames(`{"type":"error","error":{"details":null,"type":"overloaded_error","message":"Overloaded"}}`)}, skyl.ErrServer, 6, 0},
		{"failed response", onResponses, wiretest.Host{Body: frames(`{"type":"response.failed","response":{"status":"failed","error":{"code":"server_error","message":"Oops."}}}`)}, skyl.ErrServer, 6, 0},
		{"flat error event", onResponses, wiretest.Host{Body: frames(`{"type":"error","code":"rate_limit_exceeded","message":"Slow down."}`)}, skyl.ErrRateLimit, 6, 0},
		{"exception frame", onConverse, wiretest.Host{Body: converseFrame("exception", "throttlingException", object{"message": "Slow down."})}, skyl.ErrRateLimit, 6, 0},
		{"malformed call", onGemini, wiretest.Host{Body: frames(`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`)}, skyl.ErrBadOutput, 1, 0},
		{"cut after a delivered call", onChat, wiretest.Host{Body: frames(delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"send","arguments":"{}"}}]`))}, skyl.ErrConnection, 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, events := c.subject.retrying(&c.host, skyl.WithMaxRetries(5))
				resp, err := wiretest.Collect(t, client, c.subject.hello())
				wiretest.WantError(t, err, c.kind, "")
				*events = slices.DeleteFunc(*events, func(e skyl.HookEvent) bool { return e.Operation == skyl.OpStreamEnd })
				if c.host.Requests != c.attempts || len(*events) != c.attempts || (*events)[0].RetryIn < c.leastWait {
					t.Errorf("%d requests, and the events %+v", c.host.Requests, *events)
				}
				if slices.ContainsFunc(resp.ToolCalls(), func(call skyl.ToolCall) bool { return !call.Incomplete }) {
					t.Error("a call of an unfinished turn looks fit to run")
				}
				failure, _ := errors.AsType[*skyl.Error](err)
				for _, kept := range []string{"maybe", "Slow down.", "MALFORMED_FUNCTION_CALL"} {
					if strings.Contains(c.host.Body, kept) && !strings.Contains(failure.Message+failure.Body, kept) {
						t.Errorf("%q was lost: %v", kept, err)
					}
				}
			})
		})
	}
}

func TestADayLongHintNeverHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &wiretest.Host{Status: 429, Header: http.Header{"Retry-After": {"86400"}}, Body: `{"error":{"code":"429","message":"Token rate limit exceeded."}}`}
		client, events := onChat.retrying(host)
		_, err := client.Complete(t.Context(), onChat.hello())
		if failure, _ := errors.AsType[*skyl.Error](err); failure.RetryAfter != 24*time.Hour {
			t.Errorf("RetryAfter is %v", failure.RetryAfter)
		}
		for _, e := range (*events)[:3] {
			if e.RetryIn < 4*time.Minute || e.RetryIn > 5*time.Minute {
				t.Errorf("a wait of %v", e.RetryIn)
			}
		}
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err = client.Complete(ctx, onChat.hello())
		wiretest.WantError(t, err, context.DeadlineExceeded, "rate limited")
		client, _ = onChat.retrying(host, skyl.WithFallback(skyl.Fallback{Provider: onGemini.on(inMemory(t))}))
		if resp := must(client.Complete(t.Context(), onChat.hello())); resp.Provider != "gemini" || time.Since(start) != 0 {
			t.Errorf("%s answered after %v", resp.Provider, time.Since(start))
		}
	})
}

func TestQuotaBehindAPreambleFallsBack(t *testing.T) {
	host := &wiretest.Host{Body: frames(`{"type":"response.created","response":{"id":"resp_1","status":"in_progress"}}`,
		`{"type":"error","error":{"type":"insufficient_quota","code":"insufficient_quota","message":"Quota used up."}}`)}
	client, _ := onResponses.retrying(host, skyl.WithFallback(skyl.Fallback{Provider: onMessages.on(inMemory(t)), Model: onMessages.model}))
	var resp *skyl.Response
	for event, err := range skyl.Events(must(client.Stream(t.Context(), twoCalls(onResponses, "functions.run:0", "functions.run:1")))) {
		if resp = event.Response; err != nil || bytes.Contains(event.Raw, []byte("resp_1")) {
			t.Fatalf("the first provider shows: %v, %s", err, event.Raw)
		}
	}
	if resp.Provider != "anthropic" || host.Requests != 1 {
		t.Errorf("%s answered after %d requests to the first", resp.Provider, host.Requests)
	}
}

func TestTheThreeConfigurations(t *testing.T) {
	eachInBubble(t, sandboxed, func(t *testing.T, s subject) {
		run := func(model string, kind error, attempts int, opts ...skyl.Option) time.Duration {
			server, start := inMemory(t), time.Now()
			_, err := skyl.New(s.on(server), opts...).Complete(t.Context(), wiretest.Hello(model))
			if wiretest.WantError(t, err, kind, fmt.Sprintf("after %d attempts", attempts)); server.Stats().Requests != attempts {
				t.Errorf("%s got %d requests", model, server.Stats().Requests)
			}
			return time.Since(start)
		}
		patient := run("sandbox-status-503", skyl.ErrServer, 9, skyl.WithMaxRetries(8), skyl.WithRetryDelay(time.Second, 2*time.Minute))
		fast := run("sandbox-status-429", skyl.ErrRateLimit, 4,
			skyl.WithMaxRetries(3), skyl.WithRetryDelay(time.Millisecond, 10*time.Millisecond), skyl.WithRetryAfterCap(50*time.Millisecond))
		budget := run("sandbox-hang", skyl.ErrTimeout, 2,
			skyl.WithMaxRetries(1), skyl.WithTimeout(12*time.Second), skyl.WithRetryDelay(200*time.Millisecond, 2*time.Second))
		if patient > 247*time.Second || fast < 120*time.Millisecond || fast > 150*time.Millisecond || budget < 24*time.Second || budget > 24200*time.Millisecond {
			t.Errorf("they took %v, %v and %v", patient, fast, budget)
		}
	})
}

func TestKeepAlivesHoldOffTheIdleTimeoutAndSilenceDoesNot(t *testing.T) {
	eachInBubble(t, sandboxed, func(t *testing.T, s subject) {
		server := inMemory(t)
		client := skyl.New(s.on(server), skyl.WithStreamIdleTimeout(time.Minute), skyl.WithMaxRetries(0))
		start := time.Now()
		if resp := must(wiretest.Collect(t, client, wiretest.Hello("sandbox-slow-reasoning-3m"))); resp.Text() == "" || time.Since(start) != 3*time.Minute {
			t.Errorf("%q after %v", resp.Text(), time.Since(start))
		}
		for _, model := range []string{"sandbox-hang", "sandbox-stream-stall"} {
			start = time.Now()
			_, err := wiretest.Collect(t, client, wiretest.Hello(model))
			if wiretest.WantError(t, err, skyl.ErrTimeout, "silent"); time.Since(start) != time.Minute {
				t.Errorf("%s failed after %v", model, time.Since(start))
			}
		}
	})
}

func TestHiddenReasoningStopsTheAttemptTimeout(t *testing.T) {
	// Chat Completions has no frame that shows it.
	eachInBubble(t, []subject{onResponses, onMessages, onGemini}, func(t *testing.T, s subject) {
		client := skyl.New(s.on(inMemory(t)), skyl.WithTimeout(10*time.Second), skyl.WithMaxRetries(0))
		if resp := must(wiretest.Collect(t, client, wiretest.Hello("sandbox-slow-reasoning"))); resp.Usage.ReasoningTokens == 0 {
			t.Errorf("the usage is %+v", resp.Usage)
		}
	})
}

func TestEmbeddingsAreSplitAndEachPieceIsRetriedAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, inputs := inMemory(t), make([]string, 250)
		for i := range inputs {
			inputs[i] = fmt.Sprint("text ", i)
		}
		server.Script(sandbox.Step{}, sandbox.Status(503))
		client := skyl.New(onGemini.on(server))
		all := must(client.Embed(t.Context(), &skyl.EmbedRequest{Model: "e", Inputs: inputs}))
		if requests := server.Requests(); len(requests) != 4 || !bytes.Equal(requests[1].Body, requests[2].Body) {
			t.Errorf("%d requests", len(requests))
		}
		for _, i := range []int{0, 100, 249} {
			if alone := must(client.Embed(t.Context(), &skyl.EmbedRequest{Model: "e", Inputs: inputs[i : i+1]})); !slices.Equal(alone.Vectors[0], all.Vectors[i]) {
				t.Errorf("vector %d is out of place", i)
			}
		}
	})
}
