package provider_test

import (
	"bytes"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
)

func TestThinkingTakesEachFamilysForm(t *testing.T) {
	off, high := skyl.Thinking{}, skyl.Thinking{Effort: skyl.EffortHigh}
	for _, c := range []struct {
		subject
		model    string
		thinking skyl.Thinking
		want     string
	}{
		{onResponses, "gpt-5.6", off, `"effort":"none"`},
		{onMessages, "claude-opus-5", off, `"thinking":{"type":"disabled"}`},
		{onMessages, "claude-opus-5-5", off, `"effort":"low"`},
		{onMessages, "claude-sonnet-4-5", high, `"thinking":{"type":"enabled","budget_tokens":16384}`},
		{onGemini, "gemini-2.5-flash", off, `"thinkingBudget":0`},
		{onGemini, "gemini-3.6-flash", off, `"thinkingLevel":"MINIMAL"`},
		{onConverse, "us.anthropic.claude-sonnet-4-5-20250929-v1:0", high, `"budget_tokens":16384`},
		{onConverse, "openai.gpt-oss-120b-1:0", high, `"reasoning_effort":"high"`},
	} {
		req := wiretest.Hello(c.model)
		req.Thinking = &c.thinking
		if body := c.sent(t, req); !bytes.Contains(body, []byte(c.want)) {
			t.Errorf("%s with %+v: want %s in %s", c.model, c.thinking, c.want, body)
		}
	}
}
