package serve

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/skyl-go/skyl"
)

type geminiBody struct {
	Candidates []geminiCandidate `json:"candidates,omitzero"`
	Usage      geminiUsage       `json:"usageMetadata"`
	Model      string            `json:"modelVersion"`
	ID         string            `json:"responseId"`
}

type geminiCandidate struct {
	Content       geminiContent `json:"content"`
	FinishReason  string        `json:"finishReason,omitzero"`
	FinishMessage string        `json:"finishMessage,omitzero"`
	Index         int           `json:"index"`
}

type geminiUsage struct {
	Prompt     int `json:"promptTokenCount"`
	Cached     int `json:"cachedContentTokenCount,omitzero"`
	Candidates int `json:"candidatesTokenCount,omitzero"`
	Thoughts   int `json:"thoughtsTokenCount,omitzero"`
	Total      int `json:"totalTokenCount"`
}

func (c *Call) geminiBody(u skyl.Usage, parts ...geminiPart) *geminiBody {
	return &geminiBody{
		Candidates: []geminiCandidate{{Content: geminiContent{Role: "model", Parts: parts}}}, Model: c.Request.Model, ID: c.ID,
		Usage: geminiUsage{u.InputTokens, u.CacheReadTokens, u.OutputTokens - u.ReasoningTokens, u.ReasoningTokens, u.TotalTokens()},
	}
}

func (b *geminiBody) finish(resp *skyl.Response) *geminiBody {
	reasons := map[string]string{"stop": "STOP", "tool_calls": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}
	b.Candidates[0].FinishReason, b.Candidates[0].FinishMessage = cmp.Or(reasons[chatFinishReason(resp)], "OTHER"), resp.Refusal
	return b
}

// geminiPart has no form for hidden reasoning or for a call that was cut off.
func (c *Call) geminiPart(part skyl.Part) (_ geminiPart, ok bool) {
	switch p := part.(type) {
	case skyl.Text:
		return geminiPart{Text: &p.Text, Signature: c.seal(p.Opaque)}, p.Text != "" || p.Opaque != nil
	case skyl.Reasoning:
		return geminiPart{Text: &p.Text, Thought: true, Signature: c.seal(p.Opaque)}, p.Text != "" || p.Opaque != nil
	case skyl.ToolCall:
		return geminiPart{Call: &geminiCall{ID: p.ID, Name: p.Name, Args: argumentsObject(p.Arguments)}, Signature: c.seal(p.Opaque)}, !p.Incomplete
	default:
		return geminiPart{}, false
	}
}

// Encode implements [Dialect].
func (Gemini) Encode(call *Call, resp *skyl.Response) ([]byte, error) {
	var parts []geminiPart
	for _, part := range resp.Message.Parts {
		if p, ok := call.geminiPart(part); ok {
			parts = append(parts, p)
		} else if err := checkUnsendable(part); err != nil {
			return nil, err
		}
	}
	return marshal(call.geminiBody(resp.Usage, parts...).finish(resp)), nil
}

// EncodeCount implements [Counter].
func (Gemini) EncodeCount(tokens int) []byte { return stableJSON(object{"totalTokens": tokens}) }

// EncodeGeminiEmbeddings returns the body that answers :batchEmbedContents.
func EncodeGeminiEmbeddings(resp *skyl.EmbedResponse) ([]byte, error) {
	embeddings := make([]object, len(resp.Vectors))
	for i, vector := range resp.Vectors {
		embeddings[i] = object{"values": vector}
	}
	return marshalVectors(object{"embeddings": embeddings})
}

var geminiStatuses = map[int]string{
	http.StatusBadRequest: "INVALID_ARGUMENT", http.StatusUnauthorized: "UNAUTHENTICATED", http.StatusForbidden: "PERMISSION_DENIED",
	http.StatusNotFound: "NOT_FOUND", http.StatusPaymentRequired: "RESOURCE_EXHAUSTED", http.StatusTooManyRequests: "RESOURCE_EXHAUSTED",
	http.StatusInternalServerError: "INTERNAL", http.StatusServiceUnavailable: "UNAVAILABLE", http.StatusGatewayTimeout: "DEADLINE_EXCEEDED",
}

// EncodeError implements [Dialect].
func (Gemini) EncodeError(e *Error) []byte {
	const rpc = "type.googleapis.com/google.rpc."
	inner := object{"code": e.Status, "message": e.Message, "status": cmp.Or(geminiStatuses[e.Status], "UNKNOWN")}
	switch {
	case e.is(skyl.ErrAuth):
		inner["details"] = []object{{"@type": rpc + "ErrorInfo", "reason": "API_KEY_INVALID", "domain": "googleapis.com"}}
	case e.is(skyl.ErrQuota):
		inner["details"] = []object{{"@type": rpc + "QuotaFailure", "violations": []object{{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}}}}
	case e.RetryAfter > 0:
		inner["details"] = []object{{"@type": rpc + "RetryInfo", "retryDelay": strconv.FormatFloat(e.RetryAfter.Seconds(), 'f', -1, 64) + "s"}}
	}
	return stableJSON(object{"error": inner})
}

// EncodeModels implements [Dialect]. The token of the next page is the last model's id.
func (Gemini) EncodeModels(models []skyl.ModelInfo, more bool) []byte {
	entries := make([]object, len(models))
	page := object{"models": entries}
	for i, m := range models {
		entries[i] = object{"name": "models/" + m.ID, "displayName": cmp.Or(m.DisplayName, m.ID)}
		if more {
			page["nextPageToken"] = m.ID
		}
	}
	return stableJSON(page)
}

// SetRateLimit implements [Dialect]. Gemini has no such headers.
func (Gemini) SetRateLimit(http.Header, skyl.RateLimit) {}

type geminiFramer struct {
	out   *frames
	call  *Call
	usage skyl.Usage
}

func (Gemini) newFramer(out *frames, call *Call) framer { return &geminiFramer{out: out, call: call} }

func (f *geminiFramer) send(part skyl.Part) {
	if p, ok := f.call.geminiPart(part); ok {
		f.out.event("", f.call.geminiBody(f.usage, p))
	}
}

func (f *geminiFramer) begin(usage skyl.Usage) { f.usage.InputTokens = usage.InputTokens }

func (f *geminiFramer) open(b *block) {
	if b.kind == skyl.EventThinkingDelta && b.text.Len() == 0 {
		f.out.event("", f.call.geminiBody(f.usage, geminiPart{Text: new(""), Thought: true}))
	}
}

func (f *geminiFramer) delta(b *block, text string) {
	if b.kind != skyl.EventToolCallDelta {
		f.send((&block{kind: b.kind}).part(text))
	}
}

// close sends a call whole, and the signature of text on an empty part.
func (f *geminiFramer) close(b *block) {
	if b.kind == skyl.EventToolCallDelta {
		f.send(b.part(b.text.String()))
	} else {
		f.send(b.part(""))
	}
}

func (f *geminiFramer) end(resp *skyl.Response) {
	f.out.event("", f.call.geminiBody(resp.Usage).finish(resp))
}

// fail writes bare JSON, as Google does.
func (f *geminiFramer) fail(e *Error) { f.out.Write(append(Gemini{}.EncodeError(e), '\n')) }

// heartbeat is a frame with no candidate, since Google's SDK fails on a comment.
func (f *geminiFramer) heartbeat() {
	body := f.call.geminiBody(f.usage)
	body.Candidates = nil
	f.out.event("", body)
}
