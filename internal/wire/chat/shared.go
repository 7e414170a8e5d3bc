package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wire"
)

// A Model is what the table of hosts knows of one model that the Responses protocol needs too.
type Model struct {
	host host
	id   string
}

// ModelAt returns the model id as the named host serves it.
func ModelAt(hostName, id string) Model { return Model{hostFor(hostName, id), id} }

// Reasons reports whether the model can reason at all.
func (m Model) Reasons() bool { return m.host.efforts != efforts{} }

// TakesBreakpoints reports whether the model takes prompt_cache_breakpoint.
func (m Model) TakesBreakpoints() bool { return m.host.cache == cacheBreakpoint }

// Effort returns the model's nearest word for thinking, or nothing.
func (m Model) Effort(thinking skyl.Thinking, warnings *wire.Warnings) string {
	on := thinking.Enabled || thinking.Effort != ""
	word := m.nearestEffort(on, thinking.Effort, warnings)
	switch {
	case m.host.thinking != effortAlone:
	case word == "":
		warnings.Warn("Thinking was not applied: %s has no such setting", m.id)
	case !on && word != "none":
		warnings.Warn("%s cannot turn reasoning off, so it was set to %s", m.id, word)
	}
	return word
}

func (m Model) nearestEffort(on bool, asked skyl.Effort, warnings *wire.Warnings) string {
	words := &m.host.efforts
	var word string
	switch {
	case !on && m.host.thinking == effortAlone:
		return cmp.Or(words.off, words.low)
	case !on:
		return words.off
	case asked == "":
		return words.on
	case asked == skyl.EffortLow:
		word = words.low
	case asked == skyl.EffortMedium:
		word = words.medium
	case asked == skyl.EffortHigh:
		word = words.high
	case asked == skyl.EffortMax:
		word = words.max
	default:
		return string(asked) // the provider's own word
	}
	word = cmp.Or(word, words.on)
	if word != "" && word != string(asked) {
		warnings.Warn("the effort %s was sent as %s, the nearest that %s has", asked, word, m.id)
	}
	return word
}

// SchemaName makes a label legal: at most 64 letters, digits, _ and -.
func SchemaName(label string) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, cmp.Or(label, "response"))
	return name[:min(len(name), 64)]
}

// AskForJSON is added to a prompt that lacks the word, without which hosts refuse their JSON mode.
const AskForJSON = "Answer with a JSON object."

// MentionsJSON reports whether req needs no [AskForJSON].
func MentionsJSON(req *skyl.Request) bool {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), "json") }
	return has(req.System) ||
		slices.ContainsFunc(req.SystemParts, func(p skyl.SystemPart) bool { return has(p.Text) }) ||
		slices.ContainsFunc(req.Messages, func(m skyl.Message) bool { return has(m.Text()) })
}
