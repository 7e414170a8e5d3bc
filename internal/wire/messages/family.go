package messages

import "strings"

// A family is what a group of models accepts, where that differs from the newest form.
type family struct {
	// maxOutput bounds the default of max_tokens. Zero is above any default.
	maxOutput int
	thinking  thinkingForm
	// off is the thinking type that turns thinking off, or empty if nothing does.
	off            string
	sampling       samplingRule
	noSchemas      bool
	noForcedChoice bool
}

type thinkingForm int

const (
	adaptive thinkingForm = iota // steered by an effort
	budgeted                     // by a number of tokens
	noThinking
)

type samplingRule int

const (
	noSampling      samplingRule = iota
	eitherSampling               // temperature or top_p, and neither while thinking
	bothSampling                 // neither while thinking
	unknownSampling              // the host decides
)

const disabled = "disabled"

// families are named by what follows "claude-" in a model id, up to any date or suffix.
var families = []struct {
	names []string
	family
}{
	{[]string{"3-7"}, family{maxOutput: 64000, thinking: budgeted, off: disabled, sampling: bothSampling, noSchemas: true}},
	{[]string{"3-5"}, family{maxOutput: 8192, thinking: noThinking, sampling: bothSampling, noSchemas: true}},
	{[]string{"3"}, family{maxOutput: 4096, thinking: noThinking, sampling: bothSampling, noSchemas: true}},
	{[]string{"opus-4-0", "opus-4", "4-opus"}, family{maxOutput: 32000, thinking: budgeted, off: disabled, sampling: bothSampling, noSchemas: true}},
	{[]string{"sonnet-4-0", "sonnet-4", "4-sonnet"}, family{maxOutput: 64000, thinking: budgeted, off: disabled, sampling: bothSampling, noSchemas: true}},
	{[]string{"opus-4-1"}, family{maxOutput: 32000, thinking: budgeted, off: disabled, sampling: eitherSampling}},
	{[]string{"opus-4-5", "sonnet-4-5", "haiku-4-5"}, family{maxOutput: 64000, thinking: budgeted, off: disabled, sampling: eitherSampling}},
	{[]string{"opus-4-6", "sonnet-4-6"}, family{off: disabled, sampling: eitherSampling}},
	{[]string{"opus-4-7", "opus-4-8", "opus-5", "sonnet-5", "haiku-5-5"}, family{off: disabled}},
	{[]string{"sonnet-5-5"}, family{off: "between_tools", noForcedChoice: true}},
	{[]string{"opus-5-5", "fable-5-1", "mythos-5-1"}, family{noForcedChoice: true}},
}

// familyOf gives an unknown Claude the newest form, and never refuses a request on its behalf.
// Any other model is on a compatible host, where Claude's limits do not hold.
func familyOf(model string) family {
	_, name, isClaude := strings.Cut(model, "claude-")
	if !isClaude {
		return family{off: disabled, sampling: unknownSampling}
	}
	name = strings.ReplaceAll(name, ".", "-") // as gateways spell versions
	for _, row := range families {
		for _, prefix := range row.names {
			if rest, ok := strings.CutPrefix(name, prefix); ok && !continuesVersion(rest) {
				return row.family
			}
		}
	}
	return family{}
}

// continuesVersion reports whether rest makes a later version of the name before it, as -5 does of
// opus-5. A date does not.
func continuesVersion(rest string) bool {
	const dateLength = len("20060102")
	rest = strings.TrimPrefix(rest, "-")
	digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
	return digits > 0 && digits < dateLength
}
