package provider_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/sandbox"
)

var weather = skyl.Tool{Name: "weather", Parameters: `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`}

// The sandbox refuses what the real host would: an illegal id, a missing or foreign signature.
func TestConversationMovesAndComesBack(t *testing.T) {
	for _, home := range sandboxed {
		for _, away := range sandboxed {
			for _, streamed := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s to %s, streamed %t", home.name, away.name, streamed), func(t *testing.T) {
					server := inMemory(t)
					req := &skyl.Request{
						Messages: []skyl.Message{skyl.UserText("Use weather and clock.")}, Tools: []skyl.Tool{weather, {Name: "clock"}},
						Thinking: &skyl.Thinking{Effort: skyl.EffortHigh},
					}
					step := func(s subject, want skyl.StopReason) *skyl.Response {
						t.Helper()
						client := skyl.New(s.on(server))
						req.Model = s.model
						var resp *skyl.Response
						if streamed {
							resp = must(wiretest.Collect(t, client, req))
						} else {
							resp = must(client.Complete(t.Context(), req))
						}
						if resp.StopReason != want {
							t.Fatalf("%s stopped with %s", s.name, resp.StopReason)
						}
						req = wiretest.Continue(t, req, resp)
						return resp
					}
					first := step(home, skyl.StopToolUse)
					if second := step(away, skyl.StopEndTurn); strings.Count(second.Text(), "A tool returned") != 2 {
						t.Errorf("the results were lost: %s", second.Text())
					} else if home.name != away.name {
						wiretest.WantWarning(t, second, "left out of the history")
					}
					step(away, skyl.StopToolUse)
					step(home, skyl.StopEndTurn)

					requests := server.Requests()
					if len(requests) != 4 {
						t.Fatalf("%d requests, so one was refused and made again", len(requests))
					}
					signatures := regexp.MustCompile(`[A-Za-z0-9+/]{54}==`).FindAll(must(json.Marshal(first.Message)), -1)
					if len(signatures) == 0 && home.protocol != sandbox.Chat {
						t.Error("the first turn has no signature")
					}
					for _, signature := range signatures {
						if !bytes.Contains(requests[3].Body, signature) || home.name != away.name && bytes.Contains(requests[1].Body, signature) {
							t.Errorf("the signature %s must go to its issuer and to nobody else", signature)
						}
					}
				})
			}
		}
	}
}

func TestRejectedReasoningIsLeftOutOnce(t *testing.T) {
	each(t, []subject{onResponses, onMessages, onGemini}, func(t *testing.T, s subject) {
		req := s.hello()
		req.Tools, req.Thinking = []skyl.Tool{weather}, &skyl.Thinking{Enabled: true}
		req = wiretest.Continue(t, req, must(skyl.New(s.on(inMemory(t))).Complete(t.Context(), req)))
		other := inMemory(t, sandbox.WithKey("another account"))
		resp := must(skyl.New(s.new(other.URL, "another account", other.Client())).Complete(t.Context(), req))
		wiretest.WantWarning(t, resp, "rejected the reasoning")
		if n := other.Stats().Requests; n != 2 {
			t.Errorf("%d requests", n)
		}
	})
}

func twoCalls(s subject, first, second string) *skyl.Request {
	req := s.hello()
	req.Tools = []skyl.Tool{{Name: "f"}}
	req.Messages = append(req.Messages,
		wiretest.Assistant(skyl.ToolCall{ID: first, Name: "f", Arguments: []byte(`{"x":1}`)}, skyl.ToolCall{ID: second, Name: "f", Arguments: []byte(`{"x":2}`)}),
		skyl.ToolResultMessage(second, "two"), skyl.ToolResultMessage(first, "one"))
	return req
}

func TestGeminiGetsParallelResultsTogetherAndInOrder(t *testing.T) {
	wiretest.WantJSON(t, onGemini.sent(t, twoCalls(onGemini, "a", "b")), `{"role":"user","parts":[
{"functionResponse":{"id":"a","name":"f","response":{"output":"one"}}},{"functionResponse":{"id":"b","name":"f","response":{"output":"two"}}}]}`, "contents", 2)
}

func TestForeignToolIDsAreMadeLegal(t *testing.T) {
	for legal, s := range map[string]subject{`^[\w-]+$`: onMessages, `^[a-zA-Z0-9]{9}$`: compat("mistral")} {
		req := twoCalls(s, "functions.run:0", "functions.run:1")
		req.Messages = append(req.Messages, req.Messages[1:]...)
		server := inMemory(t) // which pairs each result with its call
		must(s.on(server).Complete(t.Context(), req))
		must(s.on(server).Complete(t.Context(), req))
		requests, ids := server.Requests(), map[string]bool{}
		for _, m := range requests[0].Decoded.Messages {
			for _, call := range m.ToolCalls() {
				ids[call.ID] = true
				if !regexp.MustCompile(legal).MatchString(call.ID) {
					t.Errorf("%s got the id %q", s.name, call.ID)
				}
			}
		}
		if len(ids) != 4 || !bytes.Equal(requests[0].Body, requests[1].Body) {
			t.Errorf("%s: the ids %v are not unique, or differ between requests", s.name, ids)
		}
	}
}

func TestUnansweredCallFailsBeforeItIsSent(t *testing.T) {
	host, req := &wiretest.Host{}, onMessages.hello()
	req.Messages = append(req.Messages, wiretest.Assistant(skyl.ToolCall{ID: "toolu_1", Name: "f"}), skyl.UserText("continue"))
	_, err := onMessages.at(host).Complete(t.Context(), req)
	if wiretest.WantError(t, err, skyl.ErrBadRequest, "toolu_1"); host.Request != nil {
		t.Error("it was sent")
	}
}

func TestThoughtSignatureOfACompatibleHostGoesBack(t *testing.T) {
	const extra = `{"google":{"thought_signature":"c2ln"}}`
	resp := onChat.mustStream(t, frames(delta(`"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"},"extra_content":`+extra+`}]`), finish("stop")))
	wiretest.WantJSON(t, onChat.sent(t, wiretest.Continue(t, onChat.hello(), resp)), extra, "messages", 1, "tool_calls", 0, "extra_content")
}

func TestReasoningItemIsNeverSentByIDAlone(t *testing.T) {
	const call = `{"type":"function_call","id":"fc_1","call_id":"a","name":"f","arguments":"{}"}`
	for reasoning, want := range map[string]string{
		`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":null}`:                        `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`,
		`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2ln","status":"completed"}`: `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2ln"}`,
	} {
		host := &wiretest.Host{Body: `{"status":"completed","output":[` + reasoning + "," + call + `]}`}
		resp := must(onResponses.at(host).Complete(t.Context(), onResponses.hello()))
		wiretest.WantJSON(t, onResponses.sent(t, wiretest.Continue(t, onResponses.hello(), resp)), want, "input", 1)
	}
}

func TestReasoningContentGoesOnlyWhereItIsWanted(t *testing.T) {
	const call = `"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]`
	for _, c := range []struct{ host, reasoning, want string }{{"deepseek", "hm", `"hm"`}, {"deepseek", "", `""`}, {"groq", "hm", "null"}} {
		s := compat(c.host)
		resp := s.mustStream(t, frames(delta(`"reasoning_content":"`+c.reasoning+`",`+call), finish("tool_calls")))
		wiretest.WantJSON(t, s.sent(t, wiretest.Continue(t, s.hello(), resp)), c.want, "messages", 1, "reasoning_content")
	}
}

func TestServerToolsAndCitationsSurviveInTheHistory(t *testing.T) {
	const (
		search     = `{"type":"server_tool_use","id":"s1","name":"web_search","input":{"query":"q"}}`
		cited      = `{"type":"text","text":"So.","citations":[{"type":"web_search_result_location","encrypted_index":"e"}]}`
		searchItem = `{"type":"web_search_call","id":"ws_1","status":"completed","action":{"type":"search"}}`
		citedItem  = `{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"So.","annotations":[{"type":"url_citation"}]}]}`
	)
	next := func(s subject, answer string) []byte {
		return s.sent(t, wiretest.Continue(t, s.hello(), must(s.at(&wiretest.Host{Body: answer}).Complete(t.Context(), s.hello()))))
	}
	wiretest.WantJSON(t, next(onMessages, `{"stop_reason":"end_turn","content":[`+search+","+cited+`]}`), "["+search+","+cited+"]", "messages", 1, "content")
	body := next(onResponses, `{"status":"completed","output":[`+searchItem+","+citedItem+`]}`)
	wiretest.WantJSON(t, body, searchItem, "input", 1)
	wiretest.WantJSON(t, body, citedItem, "input", 2)
}

func TestMeaningfulZerosReachTheWire(t *testing.T) {
	emptyResult := map[string]string{"compat": `"content":""`, "openai": `"output":""`, "anthropic": `"content":""`, "gemini": `"output":""`}
	each(t, sandboxed, func(t *testing.T, s subject) {
		req := twoCalls(s, "a", "b")
		req.Model, req.Messages[2] = "m", skyl.ToolResultMessage("b", "")
		if body := string(s.sent(t, req)); strings.Contains(body, "temperature") || !strings.Contains(body, emptyResult[s.name]) {
			t.Errorf("want an empty result and no temperature: %s", body)
		}
		req.Temperature = new(0.0)
		if body := string(s.sent(t, req)); !strings.Contains(body, `"temperature":0`) {
			t.Errorf("want a temperature of 0: %s", body)
		}
	})
}

func TestProviderOptionsAreMergedAndRawIsKept(t *testing.T) {
	each(t, sandboxed, func(t *testing.T, s subject) {
		server, req := inMemory(t), s.hello()
		req.ProviderOptions = map[string]any{"metadata": object{"user_id": "u"}, "store": nil}
		resp := must(skyl.New(s.on(server)).Complete(t.Context(), req))
		wiretest.WantJSON(t, server.Requests()[0].Body, `"u"`, "metadata", "user_id")
		wiretest.WantJSON(t, server.Requests()[0].Body, `null`, "store")
		if !json.Valid(resp.Raw) || !bytes.Contains(resp.Raw, []byte("skyl sandbox")) {
			t.Errorf("Raw is %s", resp.Raw)
		}
	})
}
