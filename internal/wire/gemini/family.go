package gemini

import (
	"cmp"
	"strings"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wire"
)

// A family is a group of models whose requests differ from the newest form, which is the zero family.
type family struct {
	prefix string
	// textResults means that a tool result cannot hold media.
	textResults bool
	noThinking  bool
	// With a maxBudget, thinking is set in tokens and not by level. A minBudget of 0 turns it off.
	minBudget, maxBudget int
	hasMinimal, noMedium bool
}

// families is searched in order.
var families = []family{
	{prefix: "gemma-2", textResults: true, noThinking: true},
	{prefix: "gemma-3", textResults: true, noThinking: true},
	{prefix: "gemini-1.", textResults: true, noThinking: true},
	{prefix: "gemini-2.0", textResults: true, noThinking: true},
	{prefix: "gemini-2.5-pro", textResults: true, minBudget: 128, maxBudget: 32768},
	{prefix: "gemini-2.5", textResults: true, maxBudget: 24576},
	{prefix: "gemini-3-pro", noMedium: true},
	{prefix: "gemini-3-flash", hasMinimal: true},
	{prefix: "gemini-3.1-flash", hasMinimal: true},
	{prefix: "gemini-3.5-flash", hasMinimal: true},
	{prefix: "gemini-3.6-flash", hasMinimal: true},
}

func familyOf(model string) family {
	id := model[strings.LastIndexByte(model, '/')+1:]
	for _, f := range families {
		if strings.HasPrefix(id, f.prefix) {
			return f
		}
	}
	return family{}
}

type thinkingConfig struct {
	IncludeThoughts bool   `json:"includeThoughts,omitzero"`
	Budget          *int   `json:"thinkingBudget,omitzero"`
	Level           string `json:"thinkingLevel,omitzero"`
}

func (f family) thinking(want *skyl.Thinking, out *wire.Encoding) thinkingConfig {
	if want == nil {
		return thinkingConfig{}
	}
	switch on := want.Enabled || want.Effort != ""; {
	case f.noThinking:
		if on {
			out.Warn("this model does not reason, so Thinking was not sent")
		}
		return thinkingConfig{}
	case !on:
		return f.leastThinking(out)
	case f.maxBudget > 0:
		return thinkingConfig{IncludeThoughts: true, Budget: new(f.budget(want.Effort, out))}
	default:
		return thinkingConfig{IncludeThoughts: true, Level: f.level(want.Effort, out)}
	}
}

func (f family) leastThinking(out *wire.Encoding) thinkingConfig {
	if f.maxBudget == 0 || f.minBudget > 0 {
		out.Warn("this model cannot turn reasoning off, so it was asked for the least")
	}
	switch {
	case f.maxBudget > 0:
		return thinkingConfig{Budget: new(f.minBudget)}
	case f.hasMinimal:
		return thinkingConfig{Level: "MINIMAL"}
	default:
		return thinkingConfig{Level: "LOW"}
	}
}

func (f family) budget(effort skyl.Effort, out *wire.Encoding) int {
	const dynamic = -1
	switch effort {
	case "":
	case skyl.EffortLow:
		return 1024
	case skyl.EffortMedium:
		return 8192
	case skyl.EffortHigh:
		return 24576
	case skyl.EffortMax:
		return f.maxBudget
	default:
		out.Warn("this model takes a budget of tokens, and the effort %q names none: the model decides", effort)
	}
	return dynamic
}

func (f family) level(effort skyl.Effort, out *wire.Encoding) string {
	var nearest skyl.Effort
	if effort == skyl.EffortMax || effort == skyl.EffortMedium && f.noMedium {
		nearest = skyl.EffortHigh
		out.Warn("this model has no effort %q, so it was asked for %q", effort, nearest)
	}
	return strings.ToUpper(string(cmp.Or(nearest, effort)))
}
