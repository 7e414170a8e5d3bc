package converse

import (
	"cmp"
	"slices"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/wire"
	"github.com/skyl-go/skyl/internal/wire/messages"
)

// A thinkingStyle says where a model takes its reasoning settings.
type thinkingStyle int

const (
	thinkingNeutral thinkingStyle = iota // Converse's own outputConfig.effort
	thinkingNone                         // the model has no setting
	thinkingClaude                       // as in the Messages API
	thinkingNova                         // reasoningConfig
	thinkingEffort                       // reasoning_effort, which is never off
	thinkingSwitch                       // reasoning_config, which has one level
)

func (e *encoder) addThinking() error {
	want, style := e.req.Thinking, e.family.thinking
	if style == thinkingClaude {
		return e.addClaudeSettings()
	}
	if want == nil {
		return nil
	}
	switch on := want.Enabled || want.Effort != ""; {
	case style == thinkingNeutral && want.Effort != "":
		e.body.Output.Effort = want.Effort
	case style == thinkingNeutral || style == thinkingNone:
		e.out.Warn("no setting is known that turns this model's reasoning on or off, so Thinking was not sent")
	case style == thinkingEffort && !on:
		e.out.Warn("this model cannot turn reasoning off, so it was asked for the least")
		e.body.ModelFields = object{"reasoning_effort": skyl.EffortLow}
	case !on: // the default of the remaining styles
	case style == thinkingEffort:
		e.body.ModelFields = object{"reasoning_effort": e.effortUpToHigh()}
	case style == thinkingNova:
		e.body.ModelFields = object{"reasoningConfig": object{"type": "enabled", "maxReasoningEffort": e.effortUpToHigh()}}
	default:
		if want.Effort != "" && want.Effort != skyl.EffortHigh {
			e.warnEffortIsHigh()
		}
		e.body.ModelFields = object{"reasoning_config": skyl.EffortHigh}
	}
	return nil
}

func (e *encoder) effortUpToHigh() skyl.Effort {
	if e.req.Thinking.Effort == skyl.EffortMax {
		e.warnEffortIsHigh()
		return skyl.EffortHigh
	}
	return cmp.Or(e.req.Thinking.Effort, skyl.EffortMedium)
}

func (e *encoder) warnEffortIsHigh() {
	e.out.Warn("this model has no effort %q, so it was asked for %q", e.req.Thinking.Effort, skyl.EffortHigh)
}

// addClaudeSettings takes the thinking and sampling settings from what the Messages codec would send
// for an outline of the request, so that the rules of each Claude stand in one table.
func (e *encoder) addClaudeSettings() error {
	req := e.req
	if req.Thinking == nil && req.Temperature == nil && req.TopP == nil && req.ToolChoice == nil {
		return nil
	}
	outline := &skyl.Request{
		Model: req.Model, MaxTokens: req.MaxTokens, Temperature: req.Temperature, TopP: req.TopP, Thinking: req.Thinking,
		Messages: []skyl.Message{skyl.UserText("-")},
	}
	if e.offersTools() {
		outline.Tools, outline.ToolChoice = []skyl.Tool{{Name: "tool"}}, req.ToolChoice
	}
	if e.beganWithoutReasoning() {
		call := skyl.Message{Role: skyl.RoleAssistant, Parts: []skyl.Part{skyl.ToolCall{ID: "call", Name: "tool"}}}
		outline.Messages = append(outline.Messages, call, skyl.ToolResultMessage("call", "-"))
	}
	encoded, err := messages.Codec{}.Encode(outline, wire.Complete, e.out)
	if err != nil {
		return err
	}
	var claude struct {
		MaxTokens   int      `json:"max_tokens"`
		Temperature *float64 `json:"temperature"`
		TopP        *float64 `json:"top_p"`
		Thinking    object   `json:"thinking"`
		Output      object   `json:"output_config"`
	}
	if err := jsonx.Unmarshal(encoded, &claude); err != nil {
		return err
	}
	e.body.Inference.Temperature, e.body.Inference.TopP = claude.Temperature, claude.TopP
	e.body.ModelFields = object{}
	if claude.Thinking != nil {
		e.body.ModelFields["thinking"] = claude.Thinking
	}
	if claude.Output != nil {
		e.body.ModelFields["output_config"] = claude.Output
	}
	if claude.Thinking["budget_tokens"] != nil {
		e.body.Inference.MaxTokens = claude.MaxTokens // Bedrock's default may be below the budget
	}
	return nil
}

// beganWithoutReasoning reports whether the assistant is in the middle of a turn, such as a tool
// loop, whose first block is not reasoning.
func (e *encoder) beganWithoutReasoning() bool {
	without := false
	for _, m := range slices.Backward(e.body.Messages) {
		if m.Role == skyl.RoleAssistant {
			without = m.Content[0].Reasoning == nil
		} else if m.Content[0].ToolResult == nil {
			break
		}
	}
	return without
}
