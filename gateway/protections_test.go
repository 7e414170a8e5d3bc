package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl/internal/testenv"
	"github.com/skyl-go/skyl/sandbox"
)

func saying(model, words string) string {
	return fmt.Sprintf(`{"model":%q,"max_tokens":100,"messages":[{"role":"user","content":%q}]}`, model, words)
}

func TestACallersWordsHoldNobodyBack(t *testing.T) {
	const wait = "try again in 5 minutes"
	for name, c := range map[string]struct {
		status        int
		words, header string
	}{
		"a wait in a 400":         {status: 400, words: wait},
		"a wait in a 404":         {status: 404, words: wait},
		"a wait in a 503":         {status: 503, words: wait},
		"a 400 as a rate limit":   {status: 400, words: "capacity exceeded, " + wait},
		"a 400 as a spent quota":  {status: 400, words: "credit balance is too low"},
		"a 400 as a bad key":      {status: 400, words: "invalid api key"},
		"a wait in a 429":         {status: 429, words: wait},
		"a 429 as a lasting one":  {status: 429, words: "too many requests per day"},
		"from a header passed on": {status: 400, header: "capacity exceeded, " + wait},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, upstream := onSandbox(t, "models: {safe: [messages/m, gemini/m]}\nretry: {max_retries: 0}")
				began := time.Now()
				quote := fmt.Sprintf(`{"type":"error","error":{"message":"Cannot use '%s'"}}`, c.words+c.header)
				for range 10 {
					upstream.Script(sandbox.Step{Status: c.status, Body: quote})
					answer := send(g, routes["messages"], saying("messages/m", "Say "+c.words), "Anthropic-Beta", c.header)
					if answer.Code == http.StatusOK {
						t.Fatal("the call succeeded")
					}
				}
				for range 50 {
					want(t, send(g, routes["messages"], hello("messages", "safe", "")), 200, "Skyl-Provider:[messages]")
				}
				if waited := time.Since(began); waited != 0 || upstream.Stats().Requests != 60 {
					t.Errorf("%d of 60 requests were sent, and callers waited %v", upstream.Stats().Requests, waited)
				}
			})
		})
	}
}

func TestAFallbackThatCannotTakeTheRequestDoesNotHideThePrimarysError(t *testing.T) {
	const config = "models: {smart: [messages/m, chat/m]}"
	body := hello("messages", "smart", `,"top_k":5`)
	synctest.Test(t, func(t *testing.T) {
		g, upstream := onSandbox(t, config)
		upstream.Script(sandbox.Step{Status: 429, RetryAfter: 2 * time.Minute})
		want(t, send(g, routes["messages"], body), 429, "Retry-After:[120]", "Skyl-Provider:[messages]")
		want(t, send(g, routes["messages"], body), 429, "Retry-After:[", "rate_limit_error") // from the pacer
	})
	synctest.Test(t, func(t *testing.T) {
		g, upstream := onSandbox(t, config)
		upstream.Script(sandbox.Status(503))
		want(t, send(g, routes["messages"], body), 200, "Skyl-Provider:[messages]")
	})
	synctest.Test(t, func(t *testing.T) {
		g, _ := onSandbox(t, "models: {smart: [messages/sandbox-status-503, chat/m]}")
		for range 12 { // also once the primary is skipped
			want(t, send(g, routes["messages"], body), 503)
		}
	})
}

func TestAliasesShareWhatIsKnownOfATarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := onSandbox(t, `models:
  first: [messages/sandbox-status-500, gemini/m]
  second: [messages/sandbox-status-500, chat/m]
  "any-*": [messages/*, chat/m]`)
		for range 5 {
			want(t, send(g, chatRoute, hello("chat", "first", "")), 200, "Skyl-Attempts:[2]")
		}
		for _, alias := range []string{"first", "second", "any-sandbox-status-500"} {
			want(t, send(g, chatRoute, hello("chat", alias, "")), 200, "Skyl-Attempts:[1]", "!Skyl-Provider:[messages]")
		}
		want(t, send(g, chatRoute, hello("chat", "any-other", "")), 200, "Skyl-Provider:[messages]")
	})
}

func TestCallersWhoHangUpGetAHangingTargetSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := onSandbox(t, "models: {safe: [messages/sandbox-hang, chat/m]}")
		answered := 0
		for range 20 {
			ctx, hangUp := context.WithCancel(t.Context())
			time.AfterFunc(10*time.Second, hangUp)
			answer := httptest.NewRecorder()
			g.ServeHTTP(answer, request(chatRoute, hello("chat", "safe", "")).WithContext(ctx))
			if ctx.Err() == nil && answer.Code == http.StatusOK {
				answered++
			}
		}
		if answered < 17 {
			t.Errorf("%d of 20 calls were answered", answered)
		}
	})
}

func TestBurstLetsUnusedQuotaBeSpentAtOnce(t *testing.T) {
	const config = `version: 1
providers:
  chat: {type: compat, base_url: %s/v1, api_key: {env: UPSTREAM_KEY}, %s}`
	for limits, delayed := range map[string]bool{
		"limits: {requests_per_minute: 60}":                       true,
		"limits: {requests_per_minute: 60, burst: 1m}":            false,
		"model_limits: {m: {requests_per_minute: 60}}":            true,
		"model_limits: {m: {requests_per_minute: 60, burst: 1m}}": false,
	} {
		synctest.Test(t, func(t *testing.T) {
			upstream := sandbox.NewInMemory()
			defer upstream.Close()
			g, began := start(t, fmt.Sprintf(config, upstream.URL, limits), upstream.Client()), time.Now()
			for range 30 {
				want(t, send(g, chatRoute, hello("chat", "chat/m", "")), 200)
			}
			if took := time.Since(began); delayed && took < 25*time.Second || !delayed && took != 0 {
				t.Errorf("with %s, 30 calls took %v", limits, took)
			}
		})
	}
}

func TestAKeysBurstIsAMinuteUnlessItIsSet(t *testing.T) {
	for burst, atOnce := range map[string]int{"": 60, ", burst: 5s": 5} {
		synctest.Test(t, func(t *testing.T) {
			const config = "keys: {web: {key: {env: UPSTREAM_KEY}, limits: {requests_per_minute: 60%s}}}"
			g, _ := onSandbox(t, fmt.Sprintf(config, burst))
			ask := func() *httptest.ResponseRecorder {
				return send(g, chatRoute, hello("chat", "chat/m", ""), "Authorization", "Bearer "+sandbox.Key)
			}
			for range atOnce {
				want(t, ask(), 200)
			}
			want(t, ask(), 429, "the key web")
		})
	}
}

func TestAReplicaThatStartsWhileRedisIsDownTakesItsShare(t *testing.T) {
	redis := testenv.Redis(t)
	redis.Kill()
	t.Setenv("REDIS_URL", redis.URL)
	const config = `redis: {url: {env: REDIS_URL}%s}
keys: {web: {key: {env: UPSTREAM_KEY}, limits: {requests_per_minute: 40}}}`
	for replicas, share := range map[string]int{"": 2, ", replicas: 4": 10} {
		g, _ := onSandbox(t, fmt.Sprintf(config, replicas))
		ask := func() *httptest.ResponseRecorder {
			return send(g, chatRoute, hello("chat", "chat/m", ""), "Authorization", "Bearer "+sandbox.Key)
		}
		for range share {
			want(t, ask(), 200)
		}
		want(t, ask(), 429, "the key web")
	}
}
