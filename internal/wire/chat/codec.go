// Package chat is the client side of OpenAI's Chat Completions protocol as its many hosts speak it,
// with the embeddings and model lists that they serve beside it.
package chat

import (
	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/wire"
)

// A Codec is the protocol as one host speaks it.
type Codec struct {
	// Host names a row of the table of hosts. Any other name gets the form that most hosts accept.
	Host string
}

// Protocol implements [wire.Codec].
func (Codec) Protocol() string { return relay.Chat }

// Path implements [wire.Codec].
func (Codec) Path(string, wire.Mode) string { return "/chat/completions" }
