package sandbox_test

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl/sandbox"
)

type answer struct {
	status int
	header http.Header
	body   string
}

func post(t *testing.T, server *sandbox.Server, path, key, body string) answer {
	t.Helper()
	req, _ := http.NewRequest(http.MethodPost, server.URL+path, strings.NewReader(body))
	req.Header.Set("Anthropic-Version", "2023-06-01")
	req.Header.Set(cmp.Or(map[string]string{messages: "X-Api-Key", gemini: "X-Goog-Api-Key"}[path], "Api-Key"), key)
	resp, err := server.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer{resp.StatusCode, resp.Header, string(text)}
}

const (
	chat      = "/v1/chat/completions"
	responses = "/v1/responses"
	messages  = "/v1/messages"
	gemini    = "/v1beta/models/gemini-3.6-flash:generateContent"
	user      = `{"role":"user","content":"Go."}`
	hello     = `{"model":"m","max_tokens":50,"messages":[` + user + `]}`
)

func inMemory(t *testing.T, opts ...sandbox.Option) *sandbox.Server {
	server := sandbox.NewInMemory(opts...)
	t.Cleanup(server.Close)
	return server
}

func TestRefusesWhatTheRealHostRefuses(t *testing.T) {
	claude := func(blocks, next string) string {
		return `{"model":"m","max_tokens":50,"messages":[` + user + `,{"role":"assistant","content":[` + blocks + `]},` + next + `]}`
	}
	use := func(id string) string { return `{"type":"tool_use","id":"` + id + `","name":"f","input":{}}` }
	result := func(id string) string {
		return `{"role":"user","content":[{"type":"tool_result","tool_use_id":"` + id + `","content":"ok"}]}`
	}
	google := func(signature string) string {
		return `{"contents":[{"role":"user","parts":[{"text":"Go."}]},{"role":"model","parts":[{"functionCall":{"name":"f","args":{}}` + signature +
			`}]},{"role":"user","parts":[{"functionResponse":{"name":"f","response":{}}}]}]}`
	}
	server := inMemory(t)
	for name, c := range map[string][3]string{
		"not JSON":          {chat, `{`, "JSON"},
		"no messages":       {chat, `{"model":"m"}`, "messages"},
		"no max_tokens":     {messages, `{"model":"m","messages":[` + user + `]}`, "max_tokens"},
		"unanswered, chat":  {chat, `{"model":"m","messages":[` + user + `,{"role":"assistant","tool_calls":[{"id":"lost","type":"function","function":{"name":"f","arguments":"{}"}}]},` + user + `]}`, "lost"},
		"unanswered, items": {responses, `{"model":"m","input":[` + user + `,{"type":"function_call","call_id":"lost","name":"f","arguments":"{}"},` + user + `]}`, "lost"},
		"unanswered, block": {messages, claude(use("lost"), user), "lost"},
		"illegal id":        {messages, claude(use("f:0"), result("f:0")), "id"},
		"foreign thinking":  {messages, claude(`{"type":"thinking","thinking":"Hm.","signature":"c2ln"},`+use("a"), result("a")), "signature"},
		"foreign reasoning": {responses, `{"model":"m","store":false,"input":[` + user + `,{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2ln"},{"role":"assistant","content":"Hi."},` + user + `]}`, "encrypted"},
		"missing signature": {gemini, google(""), "signature"},
		"foreign signature": {gemini, google(`,"thoughtSignature":"c2ln"`), "signature"},
	} {
		if got := post(t, server, c[0], sandbox.Key, c[1]); got.status != 400 || !strings.Contains(got.body, c[2]) {
			t.Errorf("%s: %d %s", name, got.status, got.body)
		}
	}
	if got := post(t, server, messages, sandbox.Key, claude(use("a"), result("a"))); got.status != 200 {
		t.Errorf("a sound history: %d %s", got.status, got.body)
	}
	if got := post(t, server, "/v1"+messages, "", hello); got.status != 404 || !strings.Contains(got.body, "/v1/v1/messages") {
		t.Errorf("a wrong path: %d %s", got.status, got.body)
	}
	if got := post(t, server, messages, "wrong", hello); got.status != 401 || !strings.Contains(got.body, "authentication_error") {
		t.Errorf("a wrong key: %d %s", got.status, got.body)
	}
}

func TestRepliesDependOnlyOnTheRequest(t *testing.T) {
	reply := func(body string) string { return post(t, inMemory(t), messages, sandbox.Key, body).body }
	if first, again, other := reply(hello), reply(hello), reply(strings.Replace(hello, "Go.", "Stop.", 1)); first != again || !strings.Contains(other, "Stop.") {
		t.Errorf("%s\n%s\n%s", first, again, other)
	}
}

func TestTheRecordKeepsTheLatest(t *testing.T) {
	server := inMemory(t, sandbox.WithRecordLimit(2))
	for _, model := range []string{"a", "b", "sandbox-status-429"} {
		post(t, server, messages, sandbox.Key, strings.Replace(hello, `"m"`, `"`+model+`"`, 1))
	}
	if seen, stats := server.Requests(), server.Stats(); len(seen) != 2 || seen[0].Model != "b" || seen[1].Status != 429 || stats.Answered != 2 || stats.RateLimited != 1 {
		t.Errorf("%+v %+v", seen, stats)
	}
}

func TestQuotasAndOutagesPassWithTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := inMemory(t, sandbox.WithQuota(sandbox.Quota{RequestsPerMinute: 2}), sandbox.WithOutage(sandbox.Outage{Start: time.Minute, Duration: time.Minute}))
		for i, step := range []struct {
			after         time.Duration
			status        int
			header, value string
		}{
			{0, 200, "Anthropic-Ratelimit-Requests-Remaining", "1"}, {0, 200, "Anthropic-Ratelimit-Requests-Limit", "2"}, {0, 429, "Retry-After", "30"},
			{30 * time.Second, 200, "Retry-After", ""}, {30 * time.Second, 503, "Retry-After", ""}, {time.Minute, 200, "Retry-After", ""},
		} {
			time.Sleep(step.after)
			if got := post(t, server, messages, sandbox.Key, hello); got.status != step.status || got.header.Get(step.header) != step.value {
				t.Errorf("step %d: %d %v", i, got.status, got.header)
			}
		}
	})
}
