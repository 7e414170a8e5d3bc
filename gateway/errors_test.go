package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/sandbox"
)

func TestErrorsHaveAnHonestStatus(t *testing.T) {
	const noRetry = "X-Should-Retry:[false]"
	for _, dialect := range dialects {
		for _, protocol := range []string{"chat", "messages", "gemini"} {
			for model, c := range map[string]struct {
				status, requests int
				kind             error
				text             string
			}{
				"status-429": {429, 4, skyl.ErrRateLimit, "Retry-After:[1]"}, "status-503": {503, 4, skyl.ErrServer, noRetry},
				"status-401": {502, 1, skyl.ErrServer, "gateway's own credentials"}, "status-404": {404, 1, skyl.ErrNotFound, "!" + noRetry},
				"quota": {429, 1, skyl.ErrQuota, noRetry}, "context-length": {400, 1, skyl.ErrContextLength, "context"},
				"early-error": {502, 4, skyl.ErrServer, noRetry}, "hang": {504, 4, skyl.ErrTimeout, noRetry},
			} {
				synctest.Test(t, func(t *testing.T) {
					g, upstream := onSandbox(t, "retry: {timeout: 1s}")
					model = protocol + "/sandbox-" + model
					want(t, send(g, routes[dialect], hello(dialect, model, `,"stream":true`)), c.status, c.text, "!"+sandbox.Key)
					if n := upstream.Stats().Requests; n != c.requests {
						t.Errorf("%s got %d requests", model, n)
					}
					_, err := caller(g, dialect).Complete(t.Context(), wiretest.Hello(model))
					wiretest.WantError(t, err, c.kind, "")
				})
			}
		}
	}
}

func TestALongWaitIsLeftToTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &wiretest.Host{Status: 429, Header: http.Header{"Retry-After": {"120"}},
			Body: `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"Per-minute token quota exceeded."}}`}
		g, began := start(t, hosts("http://127.0.0.1"), host.Client()), time.Now()
		want(t, send(g, chatRoute, hello("chat", "messages/m", "")), 429, "Retry-After:[120]", "Per-minute token quota")
		want(t, send(g, chatRoute, hello("chat", "messages/m", "")), 429, "Retry-After:[12", "not sent")
		if host.Requests != 1 || time.Since(began) != 0 {
			t.Errorf("%d requests in %v", host.Requests, time.Since(began))
		}
	})
}

func TestADeadStreamEndsInAnErrorEvent(t *testing.T) {
	for _, dialect := range dialects {
		for _, protocol := range []string{"chat", "responses", "messages", "gemini"} {
			for _, fault := range []string{"truncate", "error", "stall"} {
				synctest.Test(t, func(t *testing.T) {
					g, upstream := onSandbox(t, "")
					want(t, send(g, routes[dialect], hello(dialect, protocol+"/sandbox-stream-"+fault, `,"stream":true`)), 200,
						`"This "`, `"error":{`, "![DONE]", "!message_stop", "!response.completed", `!"finish_reason":"`)
					if n := upstream.Stats().Requests; n != 1 {
						t.Errorf("%d requests", n)
					}
				})
			}
		}
	}
}

func TestAQuietStreamGetsItsHeadersAndHeartbeats(t *testing.T) {
	for dialect, heartbeat := range map[string]string{"chat": ": keep-alive", "responses": ": keep-alive", "messages": "event: ping"} {
		synctest.Test(t, func(t *testing.T) {
			g, upstream := onSandbox(t, "")
			stream := func(step sandbox.Step) *httptest.ResponseRecorder {
				upstream.Script(step)
				return send(g, routes[dialect], hello(dialect, "gemini/m", `,"stream":true`))
			}
			want(t, stream(sandbox.Step{Status: 400, Delay: 14 * time.Second}), 400)
			want(t, stream(sandbox.Step{Status: 400, Delay: 16 * time.Second}), 200, heartbeat, `"error":{`)
			answer := stream(sandbox.Step{Delay: 50 * time.Second})
			if want(t, answer, 200, `"sandbox,`, `!"error":{`); strings.Count(answer.Body.String(), heartbeat) != 3 {
				t.Errorf("want heartbeats at 15, 30 and 45 s: %s", answer.Body)
			}
		})
	}
}

func TestADisconnectCancelsTheUpstreamCall(t *testing.T) {
	for _, body := range []string{hello("chat", "chat/sandbox-hang", ""), hello("chat", "messages/sandbox-stream-stall", `,"stream":true`)} {
		synctest.Test(t, func(t *testing.T) {
			g, upstream := onSandbox(t, "")
			ctx, leave := context.WithCancel(t.Context())
			go g.ServeHTTP(httptest.NewRecorder(), request(chatRoute, body).WithContext(ctx))
			synctest.Wait()
			open := upstream.Stats().Open
			leave()
			if synctest.Wait(); open != 1 || upstream.Stats().Open != 0 || upstream.Stats().Requests != 1 {
				t.Errorf("%d open before, and then %+v", open, upstream.Stats())
			}
		})
	}
}
