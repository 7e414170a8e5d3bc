package chat

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/wire"
)

// The members of a message that hosts put reasoning text in.
const (
	fieldReasoningContent = "reasoning_content"
	fieldReasoning        = "reasoning"
	fieldDetails          = "reasoning_details"
	fieldContent          = "content" // as a thinking part
)

// kept is the Data of every [skyl.Opaque] that this protocol issues. Users store it, so members
// may be added but never changed. All but Field have the names and values that the host sent.
type kept struct {
	// On Reasoning. Field is where its text came.
	Field            string   `json:"field,omitzero"`
	ReasoningDetails []detail `json:"reasoning_details,omitempty"`

	// On a ToolCall or the Text. In a message without text, these are an Opaque part.
	ExtraContent  jsontext.Value   `json:"extra_content,omitzero"`
	Annotations   []jsontext.Value `json:"annotations,omitempty"`
	ExecutedTools []jsontext.Value `json:"executed_tools,omitempty"`
	Citations     jsontext.Value   `json:"citations,omitzero"`
	SearchResults jsontext.Value   `json:"search_results,omitzero"`
}

func (k kept) issue(turn *wire.Turn) *skyl.Opaque {
	data, _ := jsonx.Marshal(&k) // its raw values were checked as they were read
	return turn.Issue(string(data))
}

func (e *encoder) load(opaque *skyl.Opaque) kept {
	if opaque == nil || opaque.Data == "" {
		return kept{}
	}
	var k kept
	if err := jsonx.Unmarshal([]byte(opaque.Data), &k); err != nil {
		e.Warn("damaged opaque data was left out of the history")
		return kept{}
	}
	return k
}

// blank reports whether value is one of the ways in which hosts say nothing.
func blank(value jsontext.Value) bool {
	switch string(value) {
	case "", "null", `""`, "{}", "[]", "false":
		return true
	}
	return false
}
