package serve

import (
	"cmp"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
)

// A chatBody is a completion or a chunk of one.
type chatBody[Choice any] struct {
	ID      string     `json:"id"`
	Object  string     `json:"object"`
	Created int64      `json:"created"`
	Model   string     `json:"model"`
	Choices []Choice   `json:"choices"`
	Usage   *chatUsage `json:"usage,omitzero"`
}

type chatChoice struct {
	Index   int `json:"index"`
	Message struct {
		Role      string         `json:"role"`
		Content   *string        `json:"content"`
		Refusal   *string        `json:"refusal"`
		Reasoning string         `json:"reasoning_content,omitempty"`
		ToolCalls []chatToolCall `json:"tool_calls,omitempty"`
	} `json:"message"`
	Logprobs     *struct{} `json:"logprobs"`
	FinishReason string    `json:"finish_reason"`
}

type chatChunkChoice struct {
	Index        int       `json:"index"`
	Delta        chatDelta `json:"delta"`
	FinishReason *string   `json:"finish_reason"`
}

type chatDelta struct {
	Role      string         `json:"role,omitempty"`
	Content   *string        `json:"content,omitzero"`
	Refusal   string         `json:"refusal,omitempty"`
	Reasoning string         `json:"reasoning_content,omitempty"`
	ToolCalls []chatToolCall `json:"tool_calls,omitempty"`
}

type chatUsage struct {
	Prompt        int                 `json:"prompt_tokens"`
	Completion    int                 `json:"completion_tokens"`
	Total         int                 `json:"total_tokens"`
	InputDetails  openAIInputDetails  `json:"prompt_tokens_details"`
	OutputDetails openAIOutputDetails `json:"completion_tokens_details"`
}

func newChatUsage(u skyl.Usage) *chatUsage {
	return &chatUsage{
		u.InputTokens, u.OutputTokens, u.TotalTokens(),
		openAIInputDetails{u.CacheReadTokens, u.CacheWriteTokens}, openAIOutputDetails{u.ReasoningTokens},
	}
}

func chatFinishReason(resp *skyl.Response) string {
	switch resp.StopReason {
	case skyl.StopEndTurn, skyl.StopStopSequence:
		return "stop"
	case skyl.StopToolUse:
		return "tool_calls"
	case skyl.StopMaxTokens, skyl.StopPaused:
		return "length"
	case skyl.StopRefusal:
		return "content_filter"
	default:
		return unknownStop(resp)
	}
}

// Encode implements [Dialect]. Reasoning goes into reasoning_content, as at most compatible hosts.
func (Chat) Encode(call *Call, resp *skyl.Response) ([]byte, error) {
	choices := []chatChoice{{FinishReason: chatFinishReason(resp)}}
	m := &choices[0].Message
	var carried []carriedReasoning
	for _, part := range resp.Message.Parts {
		switch p := part.(type) {
		case skyl.Text:
		case skyl.Reasoning:
			m.Reasoning += p.Text
			carried = call.carry(carried, p)
		case skyl.ToolCall:
			wire := chatToolCall{ID: call.carrierID(&p, carried), Type: "function"}
			wire.Function.Name, wire.Function.Arguments = p.Name, string(p.Arguments)
			m.ToolCalls, carried = append(m.ToolCalls, wire), nil
		default:
			if err := checkUnsendable(part); err != nil {
				return nil, err
			}
		}
	}
	m.Role, m.Refusal = "assistant", orNull(resp.Refusal)
	if text := resp.Text(); text != "" || m.ToolCalls == nil && m.Refusal == nil {
		m.Content = &text
	}
	return marshal(&chatBody[chatChoice]{
		ID: "chatcmpl-" + call.ID, Object: "chat.completion", Created: clock.Now().Unix(),
		Model: cmp.Or(resp.Model, call.Request.Model), Choices: choices, Usage: newChatUsage(resp.Usage),
	}), nil
}

type chatFramer struct {
	out     *frames
	call    *Call
	chunk   chatBody[chatChunkChoice]
	text    string // of the delta being written, kept here to spare an allocation
	calls   int    // closed so far, which is the index of the next
	carried []carriedReasoning
}

func (Chat) newFramer(out *frames, call *Call) framer {
	return &chatFramer{out: out, call: call, chunk: chatBody[chatChunkChoice]{
		ID: "chatcmpl-" + call.ID, Object: "chat.completion.chunk", Created: clock.Now().Unix(),
		Model: call.Request.Model, Choices: make([]chatChunkChoice, 1),
	}}
}

func (f *chatFramer) send(delta chatDelta) {
	f.chunk.Choices[0].Delta = delta
	f.out.event("", &f.chunk)
}

func (f *chatFramer) begin(skyl.Usage) { f.send(chatDelta{Role: "assistant", Content: new(string)}) }

func (f *chatFramer) open(b *block) {
	if b.kind == skyl.EventToolCallDelta {
		wire := chatToolCall{Index: &f.calls, ID: f.call.carrierID(&b.call, f.carried), Type: "function"}
		wire.Function.Name, f.carried = b.call.Name, nil
		f.send(chatDelta{ToolCalls: []chatToolCall{wire}})
	}
}

func (f *chatFramer) delta(b *block, text string) {
	switch b.kind {
	case skyl.EventTextDelta:
		f.text = text
		f.send(chatDelta{Content: &f.text})
	case skyl.EventThinkingDelta:
		f.send(chatDelta{Reasoning: text})
	default:
		wire := chatToolCall{Index: &f.calls}
		wire.Function.Arguments = text
		f.send(chatDelta{ToolCalls: []chatToolCall{wire}})
	}
}

func (f *chatFramer) close(b *block) {
	switch b.kind {
	case skyl.EventThinkingDelta:
		f.carried = f.call.carry(f.carried, skyl.Reasoning{Text: b.text.String(), Opaque: b.opaque})
	case skyl.EventToolCallDelta:
		f.calls++
	default:
	}
}

func (f *chatFramer) end(resp *skyl.Response) {
	if resp.Refusal != "" {
		f.send(chatDelta{Refusal: resp.Refusal})
	}
	f.chunk.Choices[0].FinishReason = orNull(chatFinishReason(resp))
	f.send(chatDelta{})
	if f.call.StreamUsage {
		f.chunk.Choices, f.chunk.Usage = f.chunk.Choices[:0], newChatUsage(resp.Usage)
		f.out.event("", &f.chunk)
	}
	f.out.WriteString("data: [DONE]\n\n")
}

func (f *chatFramer) fail(e *Error) { f.out.event("", openAIErrorBody{newOpenAIError(e)}) }

func (f *chatFramer) heartbeat() { f.out.WriteString(commentHeartbeat) }
