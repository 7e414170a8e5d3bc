package chat

import (
	"cmp"

	"github.com/skyl-go/skyl"
)

func (e *encoder) setThinking() {
	thinking := e.req.Thinking
	on := thinking != nil && (thinking.Enabled || thinking.Effort != "")
	if e.host.toolsWithoutReasoning && len(e.req.Tools) > 0 && (thinking == nil || on) {
		e.Warn("reasoning was turned off: over Chat Completions, %s takes tools only without it", e.req.Model)
		thinking, on = &skyl.Thinking{}, false
	}
	if thinking == nil {
		return
	}
	effort := e.effort(on, thinking.Effort)
	e.body.ReasoningEffort = effort
	switch e.host.thinking {
	case effortAlone:
		if effort == "" {
			e.Warn("Thinking was not applied: %s has no such setting", e.req.Model)
		} else if effort == "minimal" && !on {
			e.Warn("%s cannot turn reasoning off, so it was set to minimal", e.req.Model)
		}
	case thinkingType:
		e.body.Thinking = map[string]any{"type": "disabled"}
		if on {
			e.body.Thinking["type"] = "enabled"
		}
	case reasoningObject:
		e.body.ReasoningEffort, e.body.Reasoning = "", map[string]any{"enabled": on}
		if effort != "" {
			e.body.Reasoning = map[string]any{"effort": effort}
		}
	case reasoningSwitch:
		e.body.Reasoning = map[string]any{"enabled": on}
	case templateSwitch:
		e.body.TemplateArguments = map[string]any{"enable_thinking": on}
	}
}

// effort returns the model's nearest word for what was asked, or nothing.
func (e *encoder) effort(on bool, asked skyl.Effort) string {
	words := &e.host.efforts
	if !on {
		if words.off == "" && words.low != "" && e.host.thinking == effortAlone {
			e.Warn("%s cannot turn reasoning off, so it was set to %s", e.req.Model, words.low)
			return words.low
		}
		return words.off
	}
	var word string
	switch asked {
	case "":
		return words.on
	case skyl.EffortLow:
		word = words.low
	case skyl.EffortMedium:
		word = words.medium
	case skyl.EffortHigh:
		word = words.high
	case skyl.EffortMax:
		word = words.max
	default:
		return string(asked) // the provider's own word
	}
	word = cmp.Or(word, words.on)
	if word != "" && word != string(asked) {
		e.Warn("the effort %s was sent as %s, the nearest that %s has", asked, word, e.req.Model)
	}
	return word
}
