package chat

import "github.com/skyl-go/skyl"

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
	effort := Model{e.host, e.req.Model}.Effort(*thinking, &e.Warnings)
	e.body.ReasoningEffort = effort
	switch e.host.thinking {
	case effortAlone:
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
