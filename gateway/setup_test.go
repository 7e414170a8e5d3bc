package gateway_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl/gateway"
	"github.com/skyl-go/skyl/sandbox"
)

func TestItNeedsOnlyTheEnvironment(t *testing.T) {
	refused := func(text string) {
		t.Helper()
		if _, err := gateway.New(); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	refused("set SKYL_AUTH_TOKEN")
	t.Setenv("SKYL_AUTH_TOKEN", clientKey)
	refused("there is no provider")
	upstream := sandbox.New()
	defer upstream.Close()
	t.Setenv("GROQ_BASE_URL", upstream.URL+"/v1")
	refused("set GROQ_API_KEY")
	t.Setenv("GROQ_API_KEY", sandbox.Key)

	quiet := gateway.WithLogger(slog.New(slog.DiscardHandler))
	g := must(gateway.New(quiet))
	t.Cleanup(func() { _ = g.Close() })
	want(t, send(g, chatRoute, hello("chat", "groq/org/m", "")), 200, `"model":"org/m"`)
	want(t, send(g, chatRoute, hello("chat", "m", "")), 404, "with one of groq\"")
	want(t, send(g, chatRoute, hello("chat", "groq/m", ""), "Authorization", "", "X-Api-Key", clientKey), 200)
	for _, key := range []string{"", "Bearer ", "Bearer wrong", clientKey, "Bearer " + sandbox.Key} {
		want(t, send(g, "/v1/messages", hello("messages", "groq/m", ""), "Authorization", key), 401, "authentication_error")
	}
	want(t, send(g, "/readyz", "", "Authorization", ""), 200)
	withDefault := must(gateway.New(quiet, gateway.WithDefaultProvider("groq")))
	t.Cleanup(func() { _ = withDefault.Close() })
	want(t, send(withDefault, chatRoute, hello("chat", "org/m", "")), 200, `"model":"org/m"`)
}

func TestABadProviderIsReportedWithItsLine(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "the vendor's key, which no other host may get")
	for config, text := range map[string]string{
		"models:\n  fast: [grok/m]":                                         `:3: models.fast.0: unknown provider "grok"`,
		"providers:\n  mine: {type: openai, base_url: http://127.0.0.1/v1}": ":3: providers.mine: a provider of the type openai reads no variables",
		"keys:\n  a: {key: {env: UPSTREAM_KEY}, models: [typo]}":            `:3: keys.a.models.0: the model "typo" is not known`,
		"redis:\n  url: {env: UPSTREAM_KEY}":                                ":3: redis.url: the URL is not of the form",
	} {
		file := writeFile(t, filepath.Join(t.TempDir(), "skyl.yaml"), "version: 1\n"+config)
		if _, err := gateway.New(gateway.WithConfigFile(file), gateway.WithAuthToken(clientKey)); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestAliasesAndTheirFallbacks(t *testing.T) {
	g, _ := onSandbox(t, `models: {safe: [messages/sandbox-status-503, gemini/b], "gpt-*": [chat/sandbox-*, chat/new-*], "gpt-4*": chat/old-*, "*": chat/any}`)
	for model, answered := range map[string]string{"safe": "b", "gpt-quota": "new-quota", "gpt-4o": "old-o", "other": "any", "chat/m": "m"} {
		want(t, send(g, chatRoute, hello("chat", model, "")), 200, `"model":"`+answered+`"`)
	}
	want(t, send(g, chatRoute, hello("chat", "safe", "")), 200, "Skyl-Provider:[gemini]", "Skyl-Attempts:[2]")
	want(t, send(g, chatRoute, hello("chat", strings.Repeat("m", 257), "")), 400, "256 bytes")
}

func TestClientKeysHaveModelsAndLimitsAndRotate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		web, jobs := writeFile(t, filepath.Join(dir, "web"), "web-1\r\n"), writeFile(t, filepath.Join(dir, "jobs"), "jobs-1")
		g, _ := onSandbox(t, fmt.Sprintf(`keys:
  web: {key: {file: %q}, models: [chat/*], limits: {requests_per_minute: 2}}
  jobs: {key: {file: %q}, limits: {tokens_per_minute: 45}}`, web, jobs))
		as := func(key, model string) *httptest.ResponseRecorder {
			return send(g, chatRoute, hello("chat", model, ""), "Authorization", "Bearer "+key)
		}
		want(t, as("web-1", "gemini/m"), 403, "may not use")
		want(t, send(g, "/v1/models", "", "Authorization", "Bearer web-1"), 200, "chat/sandbox-echo", "!gemini/")
		want(t, as("web-1", "chat/m"), 200)
		want(t, as("web-1", "chat/m"), 200)
		want(t, as("web-1", "chat/m"), 429, "Retry-After:[30]")
		want(t, as("jobs-1", "chat/m"), 200)
		want(t, as("jobs-1", "chat/m"), 200)
		want(t, as("jobs-1", "chat/m"), 429, "the key jobs")
		writeFile(t, web, "web-2")
		time.Sleep(time.Minute)
		want(t, as("web-1", "chat/m"), 401)
		want(t, as("web-2", "chat/m"), 200)
	})
}

func TestAStreamWithoutUsageIsStillCounted(t *testing.T) {
	g, upstream := onSandbox(t, "")
	upstream.Script(sandbox.Reply(strings.Repeat("four", 25)))
	want(t, send(g, chatRoute, hello("chat", "chat/m", `,"stream":true`)), 200, "!total_tokens")
	want(t, send(g, "/metrics", ""), 200, `skyl_gateway_tokens_total{gen_ai_token_type="output",skyl_key="default"} 25`)
}

func TestLogsAndMetrics(t *testing.T) {
	var log bytes.Buffer
	g, upstream := onSandbox(t, "", gateway.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	upstream.Script(sandbox.Step{}, sandbox.Step{Status: 400, Message: "Hello. is not allowed"})
	send(g, chatRoute, hello("chat", "gemini/m", ""))
	send(g, chatRoute, hello("chat", "gemini/m\nforged", ""))
	if text := log.String(); strings.Count(text, "\n") != 2 || !strings.Contains(text, "key=default model=gemini/m status=200") ||
		strings.Contains(text, "Hello.") || strings.Contains(text, clientKey) {
		t.Errorf("the log is:\n%s", text)
	}
	want(t, send(g, "/metrics", ""), 200, `skyl_gateway_tokens_total{gen_ai_token_type="input",skyl_key="default"} 6`,
		`skyl_gateway_requests_total{http_response_status_code="400"`, "gen_ai_client_operation_duration_seconds_bucket")
	linesAfter := func(from, to int) int {
		for i := from; i < to; i++ {
			send(g, chatRoute, hello("chat", fmt.Sprint("chat/", i), ""))
			send(g, fmt.Sprint("/v1/", i), "")
		}
		return strings.Count(send(g, "/metrics", "").Body.String(), "\n")
	}
	if before, after := linesAfter(0, 300), linesAfter(300, 600); after > before {
		t.Errorf("the metrics grew from %d lines to %d", before, after)
	}
}

func TestOTLPIsExportedWhenItsVariablesAreSet(t *testing.T) {
	var exported sync.Map
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		exported.Store(r.URL.Path, string(must(io.ReadAll(r.Body))))
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	g, _ := onSandbox(t, "")
	const trace = "the caller trace"
	send(g, chatRoute, hello("chat", "chat/m", ""), "Traceparent", fmt.Sprintf("00-%x-0000000000000001-01", trace))
	if err := g.Close(); err != nil {
		t.Fatal(err)
	}
	for route, text := range map[string]string{"/v1/traces": trace, "/v1/metrics": "skyl.gateway.tokens"} {
		if body, _ := exported.Load(route); !strings.Contains(fmt.Sprint(body), text) {
			t.Errorf("%s lacks %q", route, text)
		}
	}
}
