// Package relay lets the gateway and a batch job send a caller's own body through the client's retry loop
// to a target that speaks the caller's protocol.
package relay

import (
	"context"
	"net/http"
	"slices"

	"github.com/skyl-go/skyl"
)

// The protocols, as recorded in [skyl.Opaque].
const (
	Chat      = "chat"
	Responses = "responses"
	Messages  = "messages"
	Gemini    = "gemini"
	Converse  = "converse"
)

// EventFrame precedes the events made from each frame of a relayed stream.
// Text is the frame's SSE event name and Raw its data. An error frame is not relayed.
const EventFrame skyl.EventType = "relay_frame"

// A Call travels in the context of one call to the client.
type Call struct {
	// Protocol is the caller's. A target that speaks it gets Body with only the model changed,
	// and Header. Any other target gets the skyl.Request.
	Protocol string
	Body     []byte
	Header   http.Header
	// Untranslatable says why the skyl.Request would not give the same answer as Body, if so.
	// A target of another protocol then fails with [skyl.ErrUnsupported].
	Untranslatable error
	// Each attempt sets these: whether its target got Body, and otherwise what the translation left out.
	Relayed  bool
	Warnings []string
}

// A Speaker lists a provider's protocols. Embedded under an unexported name, it adds nothing to the API.
type Speaker []string

func (s Speaker) speaks(protocol string) bool { return slices.Contains(s, protocol) }

// Speaks reports whether p embeds a [Speaker] of protocol.
func Speaks(p skyl.Provider, protocol string) bool {
	speaker, ok := p.(interface{ speaks(string) bool })
	return ok && speaker.speaks(protocol)
}

type contextKey struct{}

// With returns a context that carries call.
func With(ctx context.Context, call *Call) context.Context {
	return context.WithValue(ctx, contextKey{}, call)
}

// From returns ctx's call, or nil.
func From(ctx context.Context) *Call {
	call, _ := ctx.Value(contextKey{}).(*Call)
	return call
}
