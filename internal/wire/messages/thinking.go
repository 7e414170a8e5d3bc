package messages

import (
	"cmp"
	"slices"

	"github.com/skyl-go/skyl"
)

const (
	// answerTokens is the default of max_tokens, before any room for thinking is added.
	answerTokens = 16384
	minBudget    = 1024
)

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitzero"`
	Display string `json:"display,omitzero"`
}

func (t thinking) on() bool { return t.Type == "adaptive" || t.Type == "enabled" }

// budgetOf returns how many tokens of thinking an effort stands for.
func budgetOf(effort skyl.Effort) int {
	switch effort {
	case skyl.EffortLow:
		return minBudget
	case skyl.EffortHigh:
		return 16384
	case skyl.EffortMax, "xhigh":
		return 32768
	default:
		return 4096
	}
}

func (e *encoder) setThinking() {
	switch want := e.req.Thinking; {
	case want == nil:
	case !want.Enabled && want.Effort == "":
		e.turnThinkingOff()
	case e.family.thinking == adaptive:
		// Newer models hide the text unless it is asked for.
		e.body.Thinking = thinking{Type: "adaptive", Display: "summarized"}
		e.body.OutputConfig.Effort = want.Effort
	default:
		if obstacle := e.obstacleToBudget(); obstacle != "" {
			e.Warn("thinking stays off: %s %s", e.req.Model, obstacle)
			return
		}
		// A quarter of the limit stays for the answer.
		most := max(minBudget, e.maxTokens(true)/4*3)
		e.body.Thinking = thinking{Type: "enabled", Budget: min(budgetOf(want.Effort), most)}
	}
}

func (e *encoder) turnThinkingOff() {
	switch {
	case e.family.thinking == noThinking:
	case e.family.off != "":
		e.body.Thinking.Type = e.family.off
	default:
		e.Warn("thinking cannot be turned off on %s, so its effort was set to low", e.req.Model)
		e.body.OutputConfig.Effort = skyl.EffortLow
	}
}

func (e *encoder) obstacleToBudget() string {
	switch {
	case e.family.thinking == noThinking:
		return "cannot think"
	case e.maxTokens(true) <= minBudget:
		return "needs MaxTokens above 1024 to think"
	case e.body.ToolChoice.forced():
		return "cannot think when it must call a tool"
	case beganWithoutThinking(e.body.Messages):
		return "cannot think in a turn that began without its own thinking"
	default:
		return ""
	}
}

// beganWithoutThinking reports whether the assistant is in the middle of a turn, such as a tool
// loop, whose first block is not thinking.
func beganWithoutThinking(messages []message) bool {
	without := false
	for _, m := range slices.Backward(messages) {
		if m.Role == skyl.RoleAssistant {
			without = !m.Content[0].reasoning
		} else if m.Content[0].Type != "tool_result" {
			break
		}
	}
	return without
}

func (e *encoder) setMaxTokens() { e.body.MaxTokens = e.maxTokens(e.body.Thinking.on()) }

// maxTokens returns the caller's limit, or a default, since the protocol demands one.
func (e *encoder) maxTokens(thinks bool) int {
	tokens := answerTokens
	if thinks {
		tokens += budgetOf(e.req.Thinking.Effort)
	}
	return cmp.Or(e.req.MaxTokens, min(tokens, cmp.Or(e.family.maxOutput, tokens)))
}
