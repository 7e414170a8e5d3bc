package wire

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/httpcall"
	"github.com/skyl-go/skyl/internal/jsonx"
)

// A Turn assembles an answer from what a codec reads, whole or in frames. For a stream it also
// queues the events, so that both ways give the same response.
type Turn struct {
	// Encoding is what Encode said. Decoders add their own warnings to it.
	Encoding
	// Request is what was asked. For a relayed body only its Model can be trusted.
	Request *skyl.Request

	// The decoder sets these as it learns them.
	ID, Model string
	Usage     skyl.Usage
	Refusal   string

	protocol  string
	relayed   bool
	response  skyl.Response
	blocks    []*Block
	streaming bool
	events    []skyl.StreamEvent
	frame     []byte // that the events are made from
}

func newTurn(protocol, provider string, req *skyl.Request) *Turn {
	return &Turn{Encoding: Encoding{Provider: provider}, Request: req, protocol: protocol}
}

// Stop records why the model stopped. StopEndTurn becomes StopToolUse if the turn has tool calls.
func (t *Turn) Stop(reason skyl.StopReason, raw string) {
	t.response.StopReason, t.response.RawStopReason = reason, raw
}

// Stopped reports whether Stop was called.
func (t *Turn) Stopped() bool { return t.response.StopReason != "" }

// Issue returns data marked as this provider's own.
func (t *Turn) Issue(data string) *skyl.Opaque {
	return &skyl.Opaque{Protocol: t.protocol, Provider: t.Provider, Model: cmp.Or(t.Model, t.Request.Model), Data: data}
}

// Progress reports that the model began work that it may not show, such as hidden reasoning.
func (t *Turn) Progress() { t.emit(skyl.StreamEvent{Type: skyl.EventProgress, Index: len(t.blocks)}) }

// A Block is a part under construction. Parts stand in the order in which their blocks were opened.
type Block struct {
	// ID and Name are a tool call's. They may be set until the block is closed.
	ID, Name string
	// Opaque is attached to the part. Reasoning always gets one, to name its issuer.
	Opaque *skyl.Opaque
	// Cut marks a tool call as unfinished even if its arguments are valid JSON.
	Cut bool

	turn   *Turn
	index  int
	delta  skyl.EventType
	first  string          // the only piece, which a whole answer need not copy
	joined strings.Builder // all pieces, once there are two
	call   *skyl.ToolCall  // shared by the deltas
	part   skyl.Part       // set once closed
}

// Text opens a text part. Open it only for text or opaque data: an empty part stays in the message.
func (t *Turn) Text() *Block { return t.open(skyl.EventTextDelta) }

// Reasoning opens a reasoning part, which counts as progress.
func (t *Turn) Reasoning() *Block {
	t.Progress()
	return t.open(skyl.EventThinkingDelta)
}

// ToolCall opens a tool call. If it still has no id when its first arguments come, it is given one.
func (t *Turn) ToolCall(id, name string) *Block {
	block := t.open(skyl.EventToolCallDelta)
	block.ID, block.Name = id, name
	return block
}

// Add appends a part that is already whole and has no deltas: an Opaque or an Image.
func (t *Turn) Add(part skyl.Part) { t.open("").closeAs(part) }

func (t *Turn) open(delta skyl.EventType) *Block {
	block := &Block{turn: t, index: len(t.blocks), delta: delta}
	t.blocks = append(t.blocks, block)
	return block
}

// Append adds text, reasoning or a fragment of arguments.
func (b *Block) Append(text string) {
	if text == "" || b.Closed() {
		return
	}
	switch {
	case b.first == "":
		b.first = text
	case b.joined.Len() == 0:
		b.joined.WriteString(b.first)
		fallthrough
	default:
		b.joined.WriteString(text)
	}
	if !b.turn.streaming {
		return
	}
	if b.delta == skyl.EventToolCallDelta && (b.call == nil || b.call.ID != b.ID || b.call.Name != b.Name) {
		b.call = &skyl.ToolCall{ID: b.callID(), Name: b.Name}
	}
	b.turn.emit(skyl.StreamEvent{Type: b.delta, Index: b.index, Text: text, ToolCall: b.call})
}

// String returns all that was appended.
func (b *Block) String() string { return cmp.Or(b.joined.String(), b.first) }

// Closed reports whether the part is finished.
func (b *Block) Closed() bool { return b.part != nil }

// Close finishes the part; the end of the turn closes every block that is still open. A tool call
// with no arguments gets {}, unless the turn has stopped at its token limit.
func (b *Block) Close() {
	if b.Closed() {
		return
	}
	switch b.delta {
	case skyl.EventTextDelta:
		b.closeAs(skyl.Text{Text: b.String(), Opaque: b.Opaque})
	case skyl.EventThinkingDelta:
		if b.Opaque == nil {
			b.Opaque = b.turn.Issue("")
		}
		b.closeAs(skyl.Reasoning{Text: b.String(), Opaque: b.Opaque})
	default:
		call := b.toolCall()
		b.turn.emit(skyl.StreamEvent{Type: skyl.EventToolCall, Index: b.index, ToolCall: &call})
		b.closeAs(call)
	}
}

func (b *Block) toolCall() skyl.ToolCall {
	// A nameless call could not be sent back, not even with its error.
	call := skyl.ToolCall{ID: b.callID(), Name: cmp.Or(b.Name, "unnamed"), Opaque: b.Opaque}
	arguments := b.String()
	if trimmed := strings.TrimSpace(arguments); trimmed == "" || trimmed == "null" {
		call.Arguments = []byte("{}")
		call.Incomplete = b.turn.response.StopReason == skyl.StopMaxTokens && b.index == len(b.turn.blocks)-1
	} else {
		call.Arguments = []byte(arguments)
		call.Incomplete = !jsonx.IsObject(call.Arguments)
	}
	call.Incomplete = call.Incomplete || b.Cut || b.Name == ""
	return call
}

// LocalIDPrefix starts the ids that skyl makes for tool calls that came without one.
const LocalIDPrefix = "skyl_"

func (b *Block) callID() string {
	if b.ID == "" {
		b.ID = LocalIDPrefix + rand.Text()[:16]
	}
	return b.ID
}

func (b *Block) closeAs(part skyl.Part) {
	b.part = part
	b.turn.emit(skyl.StreamEvent{Type: skyl.EventPartDone, Index: b.index, Part: part})
}

func (t *Turn) emit(event skyl.StreamEvent) {
	if t.streaming {
		event.Raw = t.frame
		t.events = append(t.events, event)
	}
}

func (t *Turn) finish() *skyl.Response {
	resp := &t.response
	resp.Message = skyl.Message{Role: skyl.RoleAssistant, Parts: make([]skyl.Part, len(t.blocks))}
	for i, block := range t.blocks {
		block.Close()
		resp.Message.Parts[i] = block.part
	}
	isCall := func(b *Block) bool { return b.delta == skyl.EventToolCallDelta }
	switch {
	case !t.Stopped():
		resp.StopReason = skyl.StopUnknown
		t.Warn("the provider gave no stop reason, so the answer may be cut short")
	case resp.StopReason == skyl.StopEndTurn && t.Refusal != "":
		resp.StopReason = skyl.StopRefusal
	case resp.StopReason == skyl.StopEndTurn && slices.ContainsFunc(t.blocks, isCall):
		resp.StopReason = skyl.StopToolUse
	}
	resp.ID, resp.Provider, resp.Model = t.ID, t.Provider, cmp.Or(t.Model, t.Request.Model)
	resp.Protocol = t.protocol
	resp.Usage, resp.Refusal, resp.Warnings = t.Usage, t.Refusal, t.List()
	t.blocks = nil // the response points into the turn, and need not keep them alive
	t.Request = nil
	return resp
}

// fail completes the error that ends the turn.
func (t *Turn) fail(reply *httpcall.Reply, e *skyl.Error) *skyl.Error {
	e.Usage = t.Usage
	e.ReasoningRejected = e.ReasoningRejected && !t.relayed
	return reply.Fail(e)
}
