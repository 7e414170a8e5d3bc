package classify

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func headerOf(pairs ...string) http.Header {
	header := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		header.Set(pairs[i], pairs[i+1])
	}
	return header
}

func classified(status int, body string, headerPairs ...string) *skyl.Error {
	header := headerOf(headerPairs...)
	e := Error(status, header, []byte(body))
	ApplyHeader(e, header)
	return e
}

func saying(message string) string { return `{"error":{"message":"` + message + `"}}` }

func TestKindFollowsTheCause(t *testing.T) {
	const throttled = "ThrottlingException:http://internal.example/"
	for want, cases := range map[error]map[string]*skyl.Error{
		skyl.ErrQuota: {
			"by type":            classified(429, `{"error":{"type":"insufficient_quota","code":"something_new"}}`),
			"by code":            classified(429, `{"error":{"code":"credit_balance_exhausted"}}`),
			"spend limit":        classified(429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`),
			"daily quota id":     classified(429, `{"error":{"status":"RESOURCE_EXHAUSTED","details":[{"violations":[{"quotaId":"RequestsPerDayPerProject"}]}]}}`),
			"limit of zero":      classified(429, saying("Quota exceeded for metric x, limit: 0, model: m")),
			"daily throttling":   classified(429, `{"message":"Too many tokens per day, please wait."}`, "X-Amzn-Errortype", throttled),
			"free models":        classified(429, saying("Rate limit exceeded: free-models-per-day")),
			"credits in a 403":   classified(403, `{"error":"Your team has used all available credits."}`),
			"credits in a 400":   classified(400, saying("Your credit balance is too low.")),
			"402":                classified(402, `{"error":{"status":"RESOURCE_EXHAUSTED"}}`, "Retry-After", "5"),
			"behind a preamble":  InBand([]byte(`{"type":"response.failed","response":{"error":{"code":"insufficient_quota"}}}`)),
			"nested in a string": classified(500, saying(`upstream said {\"error\":{\"code\":\"insufficient_quota\"}}`)),
		},
		skyl.ErrRateLimit: {
			"billing wording":   classified(429, `[{"error":{"status":"RESOURCE_EXHAUSTED","message":"Please check your plan and billing details. limit: 10"}}]`),
			"token throttling":  classified(429, `{"message":"Too many tokens, please wait."}`, "X-Amzn-Errortype", throttled),
			"fits later":        classified(429, saying("Limit 1000, Used 900, Requested 200.")),
			"498":               classified(498, ``),
			"in-flight budget":  classified(402, `{"error":{"metadata":{"limit_source":"openrouter_in_flight_budget"}}}`, "Retry-After", "2"),
			"capacity as a 400": classified(400, `{"type":"invalid_request_error","message":"Service tier capacity exceeded for this model."}`),
			"exception frame":   InBand([]byte(`{"message":"Slow down."}`), "throttlingException"),
			"status in a 200":   InBand([]byte(`{"error":{"code":429}}`)),
		},
		skyl.ErrContextLength: {
			"never fits":   classified(413, `{"error":{"code":"rate_limit_exceeded","message":"Request too large: Limit 6000, Requested 9000"}}`),
			"as a 500":     classified(500, `{"error":{"type":"exceed_context_size_error"}}`),
			"token count":  classified(400, saying("The input token count (9) exceeds the maximum number of tokens allowed (8).")),
			"prompt limit": classified(400, `{"error":"This model's maximum prompt length is 8."}`),
		},
		skyl.ErrServer: {
			"529":             classified(529, ``),
			"409":             classified(409, ``),
			"page":            classified(502, `<html>Bad gateway</html>`),
			"overload in 200": InBand([]byte(`{"type":"error","error":{"details":null,"type":"overloaded_error"}}`)),
			"unknown in 200":  InBand([]byte(`{"error":{"message":"boom"}}`)),
			"stream error":    classified(424, `{}`, "X-Amzn-Errortype", "ModelStreamErrorException"),
			"malformed":       Malformed([]byte(`{"choices":`), io.ErrUnexpectedEOF),
		},
		skyl.ErrTimeout:    {"408": classified(408, ``), "504": classified(504, ``)},
		skyl.ErrAuth:       {"plain text": classified(400, `Invalid API key`), "in a 200": Malformed([]byte(`{"error":{"code":401}}`), io.EOF)},
		skyl.ErrRefusal:    {"filter": classified(400, `{"error":{"code":"content_filter"}}`), "moderation": classified(403, saying("Input was flagged."))},
		skyl.ErrBadOutput:  {"bad sample": classified(400, `{"error":{"type":"invalid_request_error","code":"tool_use_failed"}}`)},
		skyl.ErrBadRequest: {"object as message": classified(422, `{"message":{"detail":[{"msg":"Extra inputs"}]}}`), "413": classified(413, ``)},
	} {
		for name, e := range cases {
			if e.Kind != want { //nolint:errorlint // a sub-kind would be wrong too
				t.Errorf("%s: got %v, want %v", name, e, want)
			}
		}
	}
}

func TestWaitHints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const s = time.Second
		date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		const retryInfo = `{"error":{"details":[{"retryDelay":"12.500000001s"}]}}`
		for name, c := range map[string]struct {
			e    *skyl.Error
			want time.Duration
		}{
			"milliseconds first": {classified(429, retryInfo, "Retry-After-Ms", "250.5", "Retry-After", "9"), 250500 * time.Microsecond},
			"then seconds":       {classified(429, retryInfo, "Retry-After-Ms", "0", "Retry-After", " 1.5"), 1500 * time.Millisecond},
			"then the body":      {classified(429, retryInfo, "Retry-After", "-3"), 12500000001},
			"date":               {classified(503, ``, "Retry-After", date(20*s)), 20 * s},
			"date, skewed clock": {classified(503, ``, "Retry-After", date(time.Hour+20*s), "Date", date(time.Hour)), 20 * s},
			"date in the past":   {classified(503, ``, "Retry-After", date(-s)), 0},
			"NaN and infinity":   {classified(429, ``, "Retry-After-Ms", "NaN", "Retry-After", "Inf"), 0},
			"nonsense":           {classified(429, ``, "Retry-After", "soon"), 0},
			"huge":               {classified(429, ``, "Retry-After", "1e30"), math.MaxInt64},
			"duration in text":   {classified(429, saying("Please try again in 1m42.5s.")), 102500 * time.Millisecond},
			"seconds in text":    {classified(429, saying("Please retry after 45 seconds.")), 45 * s},
			"epoch milliseconds": {classified(429, `{"error":{"metadata":{"headers":{"X-RateLimit-Reset":"946684807000"}}}}`), 7 * s},
			"exhausted quota only": {classified(429, ``,
				"X-Ratelimit-Remaining-Requests", "5", "X-Ratelimit-Reset-Requests", "9h",
				"X-Ratelimit-Remaining-Tokens", "0", "X-Ratelimit-Reset-Tokens", "120ms"), 120 * time.Millisecond},
			"unknown quota": {classified(429, ``, "X-Ratelimit-Remaining-Tokens", "-1", "X-Ratelimit-Reset-Tokens", "30"), 0},
		} {
			if c.e.RetryAfter != c.want {
				t.Errorf("%s: got %v, want %v", name, c.e.RetryAfter, c.want)
			}
		}
	})
}

func TestQuotaHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := RateLimit(headerOf(
			"X-Ratelimit-Limit-Requests", "60", "X-Ratelimit-Remaining-Requests", "59", "X-Ratelimit-Reset-Requests", "1s",
			"Anthropic-Ratelimit-Output-Tokens-Limit", "80", "Anthropic-Ratelimit-Output-Tokens-Remaining", "0",
			"Anthropic-Ratelimit-Output-Tokens-Reset", time.Now().Add(time.Minute).Format(time.RFC3339)))
		want := skyl.RateLimit{
			Requests: skyl.Quota{Limit: 60, Remaining: 59, Reset: time.Second}, OutputTokens: skyl.Quota{Limit: 80, Reset: time.Minute},
		}
		if got != want {
			t.Errorf("got %+v", got)
		}
	})
}

func TestShouldRetryHeader(t *testing.T) {
	if classified(500, ``, "X-Should-Retry", "false").Retryable() || !classified(400, ``, "X-Should-Retry", "true").Retryable() {
		t.Error("the header does not override the kind")
	}
	if classified(402, ``, "X-Should-Retry", "true").Retryable() {
		t.Error("the header revives an empty account")
	}
}

func TestRejectedReasoningIsRecognised(t *testing.T) {
	for body, want := range map[string]bool{
		`{"error":{"code":"invalid_encrypted_content"}}`:              true,
		saying("messages.1: Invalid `signature` in `thinking` block"): true,
		saying("Corrupted thought signature."):                        true,
		saying("thinking.budget_tokens must be at least 1024"):        false,
	} {
		if got := classified(400, body).ReasoningRejected; got != want {
			t.Errorf("%s: got %t", body, got)
		}
	}
}

func TestTransportFailures(t *testing.T) {
	wrap := func(err error) error { return &url.Error{Op: "Post", URL: "https://host/?key=secret", Err: err} }
	for _, c := range []struct {
		err, kind error
		retryable bool
	}{
		{io.ErrUnexpectedEOF, skyl.ErrConnection, true},
		{&net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}, skyl.ErrTimeout, true},
		{context.DeadlineExceeded, skyl.ErrTimeout, true},
		{&tls.CertificateVerificationError{Err: errors.New("expired")}, skyl.ErrConnection, false},
	} {
		e := Transport(t.Context(), wrap(c.err))
		if !errors.Is(e, c.kind) || e.Retryable() != c.retryable || errors.Is(e, context.DeadlineExceeded) || strings.Contains(e.Error(), "secret") {
			t.Errorf("%v: got %v, retryable %t", c.err, e, e.Retryable())
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if e := Transport(ctx, io.EOF); !errors.Is(e, context.Canceled) || e.Retryable() {
		t.Errorf("the caller's cancellation became %v", e)
	}
}

func FuzzError(f *testing.F) {
	f.Add(429, `{"error":{"message":"try again in 2s","details":[{"retryDelay":"1s"}]}}`, "1")
	f.Add(400, `[{"message":"{\"error\":{\"code\":1e400}}"}]`, "Mon, 02 Jan 2006 15:04:05 GMT")
	f.Fuzz(func(t *testing.T, status int, body, retryAfter string) {
		if e := classified(status, body, "Retry-After", retryAfter); e.Kind == nil || e.RetryAfter < 0 {
			t.Errorf("got %+v", e)
		}
	})
}
