package serve

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
)

// An object is JSON that is written too rarely to need a type.
type object = map[string]any

// stableJSON sorts an object's members, so that equal answers are equal bytes.
func stableJSON(v any) []byte {
	data, err := jsonx.Marshal(v)
	if err != nil {
		panic("serve: " + err.Error()) // as in marshal
	}
	return data
}

type messagesBody struct {
	ID      string         `json:"id"`
	Type    string         `json:"type"`
	Role    string         `json:"role"`
	Model   string         `json:"model"`
	Content []messagesPart `json:"content"`
	Stop    messagesStop   `json:",embed"`
	Usage   messagesUsage  `json:"usage"`
}

type messagesPart struct {
	Type        string         `json:"type"`
	Text        *string        `json:"text,omitzero"`
	Thinking    *string        `json:"thinking,omitzero"`
	Signature   *string        `json:"signature,omitzero"`
	PartialJSON string         `json:"partial_json,omitzero"`
	ID          string         `json:"id,omitzero"`
	Name        string         `json:"name,omitzero"`
	Input       jsontext.Value `json:"input,omitzero"`
}

type messagesStop struct {
	Reason   *string        `json:"stop_reason"`
	Sequence *string        `json:"stop_sequence"`
	Details  jsontext.Value `json:"stop_details,omitzero"`
}

type messagesUsage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
	Details    struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details,omitzero"`
}

func newMessagesUsage(u skyl.Usage) messagesUsage {
	usage := messagesUsage{
		Input: u.InputTokens - u.CacheReadTokens - u.CacheWriteTokens, CacheWrite: u.CacheWriteTokens, CacheRead: u.CacheReadTokens, Output: u.OutputTokens,
	}
	usage.Details.Thinking = u.ReasoningTokens
	return usage
}

func newMessagesStop(resp *skyl.Response) (stop messagesStop) {
	reason := string(resp.StopReason) // skyl's words are Anthropic's, but for these
	switch resp.StopReason {
	case skyl.StopPaused:
		reason = "pause_turn"
	case skyl.StopUnknown, "":
		reason = unknownStop(resp)
	case skyl.StopRefusal:
		stop.Details = stableJSON(object{"type": "refusal", "explanation": orNull(resp.Refusal)})
	default:
	}
	stop.Reason = &reason
	return stop
}

func (c *Call) messagesBody(model string, usage skyl.Usage) *messagesBody {
	return &messagesBody{ID: "msg_" + c.ID, Type: "message", Role: "assistant", Model: cmp.Or(model, c.Request.Model), Usage: newMessagesUsage(usage)}
}

// argumentsObject returns a call's arguments for a dialect that cannot hold cut-off ones.
func argumentsObject(arguments []byte) jsontext.Value {
	if !jsonx.IsObject(arguments) {
		return jsontext.Value("{}")
	}
	return arguments
}

// Encode implements [Dialect].
func (Messages) Encode(call *Call, resp *skyl.Response) ([]byte, error) {
	body := call.messagesBody(resp.Model, resp.Usage)
	body.Stop = newMessagesStop(resp)
	for _, part := range resp.Message.Parts {
		switch p := part.(type) {
		case skyl.Text:
			if p.Text != "" {
				body.Content = append(body.Content, messagesPart{Type: "text", Text: &p.Text})
			}
		case skyl.Reasoning:
			body.Content = append(body.Content, messagesPart{Type: "thinking", Thinking: &p.Text, Signature: new(call.seal(p.Opaque))})
		case skyl.ToolCall:
			if p.Incomplete && resp.StopReason == skyl.StopToolUse {
				return nil, badOutput("the model called %s with arguments that are not JSON", p.Name)
			}
			body.Content = append(body.Content, messagesPart{Type: "tool_use", ID: call.carrierID(&p, nil), Name: p.Name, Input: argumentsObject(p.Arguments)})
		default:
			if err := checkUnsendable(part); err != nil {
				return nil, err
			}
		}
	}
	return marshal(body), nil
}

// EncodeCount implements [Counter].
func (Messages) EncodeCount(tokens int) []byte { return stableJSON(object{"input_tokens": tokens}) }

var messagesErrorTypes = map[int]string{
	http.StatusUnauthorized: "authentication_error", http.StatusPaymentRequired: "billing_error", http.StatusForbidden: "permission_error",
	http.StatusNotFound: "not_found_error", http.StatusRequestEntityTooLarge: "request_too_large", http.StatusTooManyRequests: "rate_limit_error",
	http.StatusRequestTimeout: "timeout_error", http.StatusGatewayTimeout: "timeout_error",
	http.StatusServiceUnavailable: "overloaded_error", statusOverloaded: "overloaded_error",
}

// EncodeError implements [Dialect].
func (Messages) EncodeError(e *Error) []byte {
	const tooLong = "prompt is too long" // the words that clients look for
	usual := "invalid_request_error"
	if e.Status >= http.StatusInternalServerError {
		usual = "api_error"
	}
	inner := object{"type": cmp.Or(messagesErrorTypes[e.Status], usual), "message": e.Message}
	switch {
	case e.is(skyl.ErrQuota) && e.Status == http.StatusTooManyRequests:
		inner["details"] = object{"error_code": "enforced_spend_limit_reached"}
	case e.is(skyl.ErrContextLength) && !strings.Contains(e.Message, tooLong):
		inner["message"] = tooLong + ": " + e.Message
	}
	return stableJSON(object{"type": "error", "error": inner})
}

// EncodeModels implements [Dialect].
func (Messages) EncodeModels(models []skyl.ModelInfo, more bool) []byte {
	data := make([]object, len(models))
	page := object{"data": data, "has_more": more, "first_id": nil, "last_id": nil}
	for i, m := range models {
		data[i] = object{"type": "model", "id": m.ID, "display_name": cmp.Or(m.DisplayName, m.ID), "created_at": "1970-01-01T00:00:00Z"}
		page["first_id"], page["last_id"] = models[0].ID, m.ID
	}
	return stableJSON(page)
}

// SetRateLimit implements [Dialect].
func (Messages) SetRateLimit(header http.Header, limits skyl.RateLimit) {
	names := [...]string{"Requests", "Tokens", "Input-Tokens", "Output-Tokens"}
	for i, quota := range [...]skyl.Quota{limits.Requests, limits.Tokens, limits.InputTokens, limits.OutputTokens} {
		if quota.Limit > 0 {
			prefix := "Anthropic-Ratelimit-" + names[i]
			header.Set(prefix+"-Limit", strconv.Itoa(quota.Limit))
			header.Set(prefix+"-Remaining", strconv.Itoa(quota.Remaining))
			header.Set(prefix+"-Reset", time.Now().Add(quota.Reset+time.Second-1).UTC().Format(time.RFC3339))
		}
	}
}

type messagesFramer struct {
	out   *frames
	call  *Call
	index int
	// event and text are those being written, kept here to spare allocations.
	event messagesEvent
	text  string
}

type messagesEvent struct {
	Type  string       `json:"type"`
	Index int          `json:"index"`
	Block messagesPart `json:"content_block,omitzero"`
	Delta messagesPart `json:"delta,omitzero"`
}

func (Messages) newFramer(out *frames, call *Call) framer {
	return &messagesFramer{out: out, call: call}
}

func (f *messagesFramer) send(event messagesEvent) {
	f.event, f.event.Index = event, f.index
	f.out.event(event.Type, &f.event)
}

func (f *messagesFramer) begin(usage skyl.Usage) {
	usage.OutputTokens, usage.ReasoningTokens = 0, 0
	f.out.event("message_start", struct {
		Type    string        `json:"type"`
		Message *messagesBody `json:"message"`
	}{"message_start", f.call.messagesBody("", usage)})
}

func (f *messagesFramer) open(b *block) {
	part := messagesPart{Type: "text", Text: new("")}
	switch b.kind {
	case skyl.EventThinkingDelta:
		part = messagesPart{Type: "thinking", Thinking: new(""), Signature: new("")}
	case skyl.EventToolCallDelta:
		part = messagesPart{Type: "tool_use", ID: f.call.carrierID(&b.call, nil), Name: b.call.Name, Input: jsontext.Value("{}")}
	default:
	}
	f.send(messagesEvent{Type: "content_block_start", Block: part})
}

func (f *messagesFramer) delta(b *block, text string) {
	f.text = text
	part := messagesPart{Type: "text_delta", Text: &f.text}
	switch b.kind {
	case skyl.EventThinkingDelta:
		part = messagesPart{Type: "thinking_delta", Thinking: &f.text}
	case skyl.EventToolCallDelta:
		part = messagesPart{Type: "input_json_delta", PartialJSON: text}
	default:
	}
	f.send(messagesEvent{Type: "content_block_delta", Delta: part})
}

func (f *messagesFramer) close(b *block) {
	if b.kind == skyl.EventThinkingDelta {
		if f.text = f.call.seal(b.opaque); f.text != "" {
			f.send(messagesEvent{Type: "content_block_delta", Delta: messagesPart{Type: "signature_delta", Signature: &f.text}})
		}
	}
	f.send(messagesEvent{Type: "content_block_stop"})
	f.index++
}

func (f *messagesFramer) end(resp *skyl.Response) {
	f.out.event("message_delta", struct {
		Type  string        `json:"type"`
		Delta messagesStop  `json:"delta"`
		Usage messagesUsage `json:"usage"`
	}{"message_delta", newMessagesStop(resp), newMessagesUsage(resp.Usage)})
	f.out.event("message_stop", object{"type": "message_stop"})
}

func (f *messagesFramer) fail(e *Error) {
	f.out.event("error", jsontext.Value(Messages{}.EncodeError(e)))
}

func (f *messagesFramer) heartbeat() { f.out.event("ping", object{"type": "ping"}) }
