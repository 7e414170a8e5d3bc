package provider_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/sandbox"
)

const (
	messageStart = `{"type":"message_start","message":{"id":"msg_1","content":[],"usage":{"input_tokens":1}}}`
	toolStart    = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_1","name":"now","input":{}}}`
	blockStop    = `{"type":"content_block_stop","index":0}`
)

func messageEnd(reason string) string {
	return frames(`{"type":"message_delta","delta":{"stop_reason":"`+reason+`"}}`, `{"type":"message_stop"}`)
}

// saying returns a whole stream with one delta of text.
func (s subject) saying(text string) string {
	switch s.protocol {
	case sandbox.Chat:
		return frames(delta(`"content":"`+text+`"`), finish("stop"), "[DONE]")
	case sandbox.Responses:
		return frames(`{"type":"response.output_text.delta","delta":"`+text+`"}`, `{"type":"response.completed","response":{}}`)
	case sandbox.Messages:
		return frames(messageStart, `{"type":"content_block_delta","delta":{"type":"text_delta","text":"`+text+`"}}`) + messageEnd("end_turn")
	case sandbox.Gemini:
		return frames(`{"candidates":[{"content":{"parts":[{"text":"` + text + `"}]},"finishReason":"STOP"}]}`)
	default:
		return converseFrame("event", "contentBlockDelta", object{"delta": object{"text": text}}) + converseFrame("event", "messageStop", object{"stopReason": "end_turn"})
	}
}

func TestADeadStreamIsNoSuccess(t *testing.T) {
	start := delta(`"content":"The ans"`)
	for _, body := range []string{frames(start), frames(start, delta(""), "[DONE]")} {
		resp, err := onChat.stream(t, body)
		if wiretest.WantError(t, err, skyl.ErrConnection, "final event"); resp.Text() != "The ans" {
			t.Errorf("the partial text is %q", resp.Text())
		}
	}
	resp := onChat.mustStream(t, frames(start, `{"choices":[],"usage":{"prompt_tokens":1,"completion_tokens":2}}`, "[DONE]"))
	if wiretest.WantWarning(t, resp, "no stop reason"); resp.StopReason != skyl.StopUnknown {
		t.Errorf("it stopped with %s", resp.StopReason)
	}
}

func TestKeepAlivesAndUnknownEventsAreSkipped(t *testing.T) {
	each(t, sandboxed, func(t *testing.T, s subject) {
		noise := ": OPENROUTER PROCESSING\n\nretry: 3000\n\n" + frames(`{"type":"keepalive"}`, `{"type":"tomorrow","delta":{"index":[]}}`)
		if text := s.mustStream(t, noise+s.saying("hi")).Text(); text != "hi" {
			t.Errorf("got %q", text)
		}
	})
}

func TestALongFrameArrivesWholeUpToTheLimit(t *testing.T) {
	each(t, protocols, func(t *testing.T, s subject) {
		long := strings.Repeat("x", 4<<20)
		if s.mustStream(t, s.saying(long)).Text() != long {
			t.Error("the text changed")
		}
		if !testing.Short() {
			_, err := s.stream(t, s.saying(strings.Repeat("x", 33<<20)))
			wiretest.WantError(t, err, skyl.ErrBadOutput, "32 MiB")
		}
	})
}

func TestAPauseAfterContentOutlastsTheAttemptTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		body, writer := io.Pipe()
		go func() {
			fmt.Fprint(writer, frames(`{"candidates":[{"content":{"parts":[{"text":"a"}]}}]}`))
			time.Sleep(2 * time.Minute)
			fmt.Fprint(writer, onGemini.saying("b"))
			writer.CloseWithError(nil)
		}()
		transport := roundTripper(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})
		client := skyl.New(onGemini.new("http://127.0.0.1", "key", &http.Client{Transport: transport}), skyl.WithTimeout(time.Minute))
		if text := must(wiretest.Collect(t, client, onGemini.hello())).Text(); text != "ab" {
			t.Errorf("got %q", text)
		}
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestToolCallsArePutTogether(t *testing.T) {
	piece := func(members, function string) string {
		return delta(`"tool_calls":[{` + members + `"function":{` + function + `}}]`)
	}
	fragment := func(text string) string {
		return `{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"` + text + `"}}`
	}
	const one, two, both = `"name":"f","arguments":"{\"x\":1}"`, `"name":"f","arguments":"{\"x\":2}"`, `f{"x":1} f{"x":2}`
	for name, c := range map[string]struct {
		subject    subject
		body, want string
	}{
		"no parameters": {onMessages, frames(messageStart, toolStart, fragment(""), blockStop) + messageEnd("tool_use"), "now{}"},
		"cut off":       {onMessages, frames(messageStart, toolStart, fragment(`{\"path\":\"/tm`), blockStop) + messageEnd("max_tokens"), `now{"path":"/tm incomplete`},
		"no index":      {onChat, frames(piece(`"id":"a",`, one), piece(`"id":"b",`, two), finish("stop")), both},
		"one index":     {onChat, frames(piece(`"index":0,"id":"a",`, one), piece(`"index":0,"id":"b",`, two), finish("tool_calls")), both},
		"no id, from 1": {onChat, frames(piece(`"index":1,`, one), piece(`"index":2,`, two), finish("tool_calls")), both},
		"interleaved": {onChat, frames(piece(`"index":0,"id":"a",`, `"name":"f","arguments":"{\"x\":"`), piece(`"index":1,"id":"b",`, two),
			piece(`"index":0,"id":"",`, `"arguments":"1}"`), finish("tool_calls")), both},
		"fresh ids":               {onChat, frames(piece(`"index":0,"id":"a",`, `"name":"f","arguments":"{\"x\":"`), piece(`"index":1,"id":"b",`, `"arguments":"1}"`), finish("tool_calls")), `f{"x":1}`},
		"only in the final event": {onResponses, frames(`{"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"a",` + one + `}]}}`), `f{"x":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			resp := c.subject.mustStream(t, c.body)
			var got []string
			for _, call := range resp.ToolCalls() {
				if got = append(got, call.Name+string(call.Arguments)); call.Incomplete {
					got = append(got, "incomplete")
				}
			}
			stop := map[bool]skyl.StopReason{true: skyl.StopMaxTokens, false: skyl.StopToolUse}[name == "cut off"]
			if strings.Join(got, " ") != c.want || resp.StopReason != stop {
				t.Errorf("got %q and %s", got, resp.StopReason)
			}
			c.subject.sent(t, wiretest.Continue(t, c.subject.hello(), resp))
		})
	}
}

// samples returns a healthy host's whole and streamed answers, of text and of a call after reasoning.
func (s subject) samples(t testing.TB) (bodies []string) {
	transport := roundTripper(func(req *http.Request) (*http.Response, error) {
		answer := httptest.NewRecorder()
		s.handler().ServeHTTP(answer, req)
		bodies = append(bodies, answer.Body.String())
		return answer.Result(), nil
	})
	client := skyl.New(s.new("http://127.0.0.1", sandbox.Key, &http.Client{Transport: transport}))
	for _, tools := range [][]skyl.Tool{nil, {weather}} {
		req := s.hello()
		req.MaxTokens, req.Tools, req.Thinking = 4096, tools, &skyl.Thinking{Enabled: true}
		must(client.Complete(t.Context(), req))
		must(wiretest.Collect(t, client, req))
	}
	return bodies
}

func TestDamagedAnswersAreSurvived(t *testing.T) {
	token := regexp.MustCompile(`"[^"]*"|\d+|\[\]|null`)
	values := []string{"null", "-1", "99999999999", `""`, "[]", "{}", "[null]", "true", `"error"`, `"reasoning"`, `"tool_use"`, `"message"`, "\xff"}
	each(t, protocols, func(t *testing.T, s subject) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, body := range s.samples(t) {
			places := token.FindAllStringIndex(body, -1)
			for range 60 {
				at, cut := places[random.IntN(len(places))], random.IntN(len(body))
				wiretest.Survive(t, s.at, s.model, body[:at[0]]+values[random.IntN(len(values))]+body[at[1]:])
				wiretest.Survive(t, s.at, s.model, body[:cut]+body[min(len(body), cut+random.IntN(len(body))):])
			}
		}
	})
}

func FuzzDecoders(f *testing.F) {
	for i, s := range protocols {
		for _, body := range s.samples(f) {
			f.Add(uint(i), body)
		}
	}
	f.Fuzz(func(t *testing.T, i uint, body string) {
		s := protocols[i%uint(len(protocols))]
		wiretest.Survive(t, s.at, s.model, body)
	})
}
