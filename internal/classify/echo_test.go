package classify

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/skyl-go/skyl"
)

func prompting(words string) Sent {
	quoted, _ := json.Marshal(words)
	return Sent{Path: "/chat", Body: fmt.Appendf(nil, `{"messages":[{"content":%s}]}`, quoted)}
}

func distrusted(status int, message string, sent Sent) *skyl.Error {
	quoted, _ := json.Marshal(message)
	e := Error(status, nil, fmt.Appendf(nil, `{"error":{"message":%s}}`, quoted))
	DistrustEcho(e, sent)
	return e
}

func TestACallersWordsDoNotSpeakForTheProvider(t *testing.T) {
	const wait = "try again in 5 minutes"
	for name, c := range map[string]struct {
		status  int
		message string
		sent    Sent
	}{
		"a wait in a 400":   {400, "Invalid value: '" + wait + "'", prompting(wait)},
		"a wait in a 404":   {404, "The model '" + wait + "' does not exist", prompting(wait)},
		"a wait in a 429":   {429, "Too many requests for '" + wait + "'", prompting(wait)},
		"a wait in a 503":   {503, "Could not render '" + wait + "'", prompting(wait)},
		"a wait in a 200":   {200, "Could not render '" + wait + "'", prompting(wait)},
		"no capacity":       {400, "Invalid value: 'capacity exceeded'", prompting("Capacity Exceeded")},
		"a bad key":         {400, "Invalid value: 'invalid api key'", prompting("invalid api key")},
		"an empty account":  {400, "Invalid value: 'insufficient funds'", prompting("insufficient funds")},
		"a lost model":      {400, "Invalid value: 'unknown model'", prompting("unknown model")},
		"a lasting limit":   {429, "Too many requests for 'limit: 0'", prompting("limit: 0")},
		"folded whitespace": {400, "Invalid value: 'capacity exceeded'", prompting("capacity\n  exceeded")},
		"a dotted capital":  {400, "Invalid value: 'İNVALİD APİ KEY'", prompting("İNVALİD APİ KEY")},
		"needless escapes":  {400, "Bad name: capacity exceeded", Sent{Body: []byte(`["\u0063apacity exceeded"]`)}},
		"in the path":       {400, "Bad name: capacity exceeded", Sent{Path: "/models/capacity%20exceeded:generate"}},
		"in a header": {
			400, "Unexpected value(s) `capacity exceeded` for the `anthropic-beta` header",
			Sent{Header: http.Header{"Anthropic-Beta": {"capacity exceeded"}}},
		},
		"JSON in a prompt": {
			400, `Invalid value: {"code":"rate_limit_exceeded"}`, prompting(`{"code":"rate_limit_exceeded"}`),
		},
		"JSON that the provider wrote anew": {
			400, `Invalid value: {"a": 1, "code": "insufficient_quota"}`,
			Sent{Body: []byte(`{"tool_choice":{"code":"insufficient_quota","a":1}}`)},
		},
		"a wait in JSON": {
			429, `Too many for {"details": [{"retryDelay": "300s"}]}`, prompting(`{"details":[{"retryDelay":"300s"}]}`),
		},
	} {
		if e := distrusted(c.status, c.message, c.sent); !e.CallerOnly || e.RetryAfter != 0 {
			t.Errorf("%s: %v has CallerOnly %t and a wait of %v", name, e, e.CallerOnly, e.RetryAfter)
		}
	}
}

func TestACallersWordsEarnNoRetry(t *testing.T) {
	for status, want := range map[int]bool{400: false, 429: true} {
		const words = "capacity exceeded, try again in 5s"
		if e := distrusted(status, "Invalid value: "+words, prompting(words)); e.Retryable() != want {
			t.Errorf("%v is retryable: %t", e, !want)
		}
	}
}

func TestAProvidersOwnWordsAreBelieved(t *testing.T) {
	for name, c := range map[string]struct {
		status  int
		message string
		sent    Sent
		wait    time.Duration
	}{
		"a wait":           {429, "Please try again in 20s.", prompting("Hello."), 20 * time.Second},
		"another wait":     {429, "Please try again in 20s.", prompting("try again in 5 minutes"), 20 * time.Second},
		"an empty account": {400, "Your credit balance is too low", prompting("Hello."), 0},
		"with no body":     {400, "API key not valid", Sent{Path: "/models"}, 0},
		"as the status is": {401, "Invalid API key", prompting("What does invalid API key mean?"), 0},
		"a stray brace":    {429, "Try again in 2s. Limits: {}", Sent{Body: []byte(`{"tools":{}}`)}, 2 * time.Second},
		"a router's copy":  {400, `Upstream: {"error":{"code":"rate_limit_exceeded"}}`, prompting("Hello."), 0},
	} {
		if e := distrusted(c.status, c.message, c.sent); e.CallerOnly || e.RetryAfter != c.wait {
			t.Errorf("%s: %v has CallerOnly %t and a wait of %v", name, e, e.CallerOnly, e.RetryAfter)
		}
	}
}
