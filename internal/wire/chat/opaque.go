package chat

import (
	"strings"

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
	Field            string           `json:"field,omitzero"`
	ReasoningDetails []jsontext.Value `json:"reasoning_details,omitempty"`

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

// A detail is an entry of reasoning_details. A stream sends it in pieces: the text bit by bit,
// and the signature last.
type detail struct {
	members jsonx.Object
	// textName is the member that holds text, if any.
	textName string
	text     strings.Builder
}

type details []*detail

// add reads one entry or piece, and returns its visible text.
func (d *details) add(raw jsontext.Value, piecewise bool) (string, error) {
	var piece jsonx.Object
	if err := jsonx.Unmarshal(raw, &piece); err != nil || piece == nil {
		return "", err
	}
	if n := len(*d); n == 0 || !piecewise || !(*d)[n-1].continuesWith(piece) {
		*d = append(*d, &detail{})
	}
	entry := (*d)[len(*d)-1]
	var visible string
	for _, member := range piece {
		if (member.Name == "text" || member.Name == "summary") && member.Value.Kind() == '"' {
			if err := jsonx.Unmarshal(member.Value, &visible); err != nil {
				return "", err
			}
			entry.textName = member.Name
			entry.text.WriteString(visible)
		}
		if !blank(member.Value) || entry.members.Get(member.Name) == nil {
			entry.members.Set(member.Name, member.Value)
		}
	}
	return visible, nil
}

func (d *detail) continuesWith(piece jsonx.Object) bool {
	if !blank(d.members.Get("signature")) || !blank(d.members.Get("data")) {
		return false
	}
	for _, name := range [...]string{"type", "index", "id"} {
		if had, has := d.members.Get(name), piece.Get(name); !blank(had) && !blank(has) && string(had) != string(has) {
			return false
		}
	}
	return true
}

func (d details) values() []jsontext.Value {
	var values []jsontext.Value
	for _, entry := range d {
		if entry.textName != "" {
			entry.members.Set(entry.textName, jsonx.Quote(entry.text.String()))
		}
		value, _ := jsonx.Marshal(entry.members) // its values were checked as they were read
		values = append(values, value)
	}
	return values
}

// blank reports whether value is one of the ways in which hosts say nothing.
func blank(value jsontext.Value) bool {
	switch string(value) {
	case "", "null", `""`, "{}", "[]", "false":
		return true
	}
	return false
}
