package chat

import (
	"strings"

	"github.com/skyl-go/skyl/internal/history"
)

// A host is how one server departs from the form that most accept, which is the zero value.
type host struct {
	// completionTokens names the output limit max_completion_tokens, not max_tokens.
	completionTokens bool
	// noStreamOptions hosts refuse stream_options, and send usage unasked.
	noStreamOptions bool

	ids        history.IDRule
	toolChoice toolChoiceSupport
	// contentAlways hosts need content beside tool calls, even if it is empty.
	contentAlways bool
	// noUserAfterTool hosts need an assistant message between the two.
	noUserAfterTool bool

	thinking thinkingForm
	efforts  efforts
	// reasoningField is where past reasoning goes. Empty means where it came from.
	reasoningField string
	// reasoningAlways hosts need reasoning_content on every assistant message, even if it is empty.
	reasoningAlways bool
	// toolsWithoutReasoning models refuse tools unless reasoning is off.
	toolsWithoutReasoning bool

	schemas   schemaSupport
	documents documentForm
	cache     cacheForm
	// takesAnnotations hosts want their annotations back, to save parsing a file again.
	takesAnnotations bool

	embedInputs, embedTokens int
	// embedBase64 asks for vectors in a quarter of the bytes.
	embedBase64 bool
	// outputDimension is this host's name for dimensions.
	outputDimension bool

	// families are the models that need another form. The first to match counts.
	families []family
}

type family struct {
	prefixes []string
	adjust   func(host) host
}

type toolChoiceSupport int

const (
	anyToolChoice     toolChoiceSupport = iota
	unnamedChoice                       // a mode, but no tool's name
	ignoredToolChoice                   // the field has no effect
)

type thinkingForm int

const (
	effortAlone     thinkingForm = iota // reasoning_effort
	thinkingType                        // thinking.type, and reasoning_effort
	reasoningObject                     // reasoning.enabled or reasoning.effort
	reasoningSwitch                     // reasoning.enabled, and reasoning_effort
	templateSwitch                      // chat_template_kwargs.enable_thinking, and reasoning_effort
)

// efforts are a model's words for reasoning_effort. An empty one is a level that it lacks.
type efforts struct{ off, on, low, medium, high, max string }

type schemaSupport int

const (
	strictSchemas schemaSupport = iota // OpenAI's strict dialect
	wholeSchemas                       // any schema, which the host turns into a grammar
	noSchemas                          // json_object only
)

type documentForm int

const (
	fileData      documentForm = iota // a file part, with data
	fileDataOrURL                     // a file part, with data or a URL
	documentURL                       // a document_url part
	noDocuments
)

type cacheForm int

const (
	noCacheMarks    cacheForm = iota
	cacheControl              // Anthropic's cache_control
	cacheBreakpoint           // OpenAI's prompt_cache_breakpoint
)

var (
	usualEfforts  = efforts{"none", "medium", "low", "medium", "high", "high"}
	alwaysReasons = efforts{"", "medium", "low", "medium", "high", "high"}
	// The oldest limit that OpenAI's imitators are known to enforce.
	shortIDs = history.IDRule{MaxLength: usualIDLength}
	nineIDs  = history.IDRule{MaxLength: 9, Exact: true}
	gptOSS   = withEfforts(alwaysReasons, "gpt-oss")
)

var hosts = map[string]host{
	"compat": {efforts: usualEfforts, ids: history.IDRule{MaxLength: usualIDLength, Plain: true}, embedInputs: 96},
	"openai": {
		completionTokens: true, ids: shortIDs, cache: cacheBreakpoint, families: openAIFamilies,
		efforts:     efforts{"none", "medium", "low", "medium", "high", "max"},
		embedInputs: 2048, embedTokens: 300_000, embedBase64: true,
	},
	// A model here is a deployment's name, which need not tell its family: so no cache marks, and no
	// effort that only the newest models have.
	"azure": {
		completionTokens: true, ids: shortIDs, efforts: usualEfforts, embedInputs: 2048, embedTokens: 300_000,
		families: append([]family{
			{[]string{"cohere", "embed-v"}, func(h host) host { h.embedInputs = 96; return h }},
			{[]string{"mistral", "ministral", "codestral"}, func(h host) host {
				h.completionTokens, h.noStreamOptions, h.noUserAfterTool, h.ids = false, true, true, nineIDs
				return h
			}},
		}, openAIFamilies...),
	},
	"groq": {
		efforts: usualEfforts, reasoningField: fieldReasoning, documents: noDocuments,
		families: []family{
			gptOSS,
			withEfforts(efforts{off: "none", on: "default"}, "qwen3-32b"),
			withEfforts(efforts{}, "llama-3", "llama-4", "compound"),
		},
	},
	"openrouter": {
		ids: history.IDRule{MaxLength: 64}, thinking: reasoningObject, efforts: efforts{low: "low", medium: "medium", high: "high", max: "xhigh"},
		documents: fileDataOrURL, cache: cacheControl, takesAnnotations: true, embedInputs: 96,
	},
	"deepseek": {
		contentAlways: true, thinking: thinkingType, efforts: efforts{low: "low", medium: "high", high: "high", max: "max"},
		reasoningField: fieldReasoningContent, reasoningAlways: true, schemas: noSchemas, documents: noDocuments,
	},
	"mistral": {
		noStreamOptions: true, ids: nineIDs, noUserAfterTool: true, efforts: efforts{off: "none", on: "high", high: "high", max: "high"},
		reasoningField: fieldContent, documents: documentURL, embedInputs: 128, embedTokens: 16_384, outputDimension: true,
		families: []family{withEfforts(efforts{}, "magistral")},
	},
	"xai": {
		efforts: usualEfforts, documents: noDocuments, embedInputs: 128,
		families: []family{
			withEfforts(efforts{"", "low", "low", "high", "high", "high"}, "grok-3-mini"),
			withEfforts(efforts{}, "grok-2", "grok-3", "grok-4-", "grok-code"),
		},
	},
	"together": {thinking: reasoningSwitch, efforts: levelsOnly, schemas: wholeSchemas, documents: noDocuments, embedInputs: 96},
	"cerebras": {
		completionTokens: true, efforts: usualEfforts, reasoningField: fieldReasoning, documents: noDocuments,
		families: []family{gptOSS},
	},
	"fireworks": {efforts: usualEfforts, schemas: wholeSchemas, documents: noDocuments, embedInputs: 256, families: []family{gptOSS}},
	"ollama": {
		toolChoice: ignoredToolChoice, contentAlways: true, efforts: usualEfforts, reasoningField: fieldReasoning,
		schemas: wholeSchemas, documents: noDocuments, embedInputs: localBatch,
	},
	"vllm": {thinking: templateSwitch, efforts: levelsOnly, schemas: wholeSchemas, documents: noDocuments, embedInputs: localBatch},
	"llamacpp": {
		toolChoice: unnamedChoice, contentAlways: true, thinking: templateSwitch, efforts: levelsOnly,
		schemas: wholeSchemas, documents: noDocuments, embedInputs: localBatch,
	},
	"lmstudio": {
		toolChoice: unnamedChoice, contentAlways: true, efforts: usualEfforts,
		schemas: wholeSchemas, documents: noDocuments, embedInputs: localBatch,
	},
}

// levelsOnly is for hosts that turn reasoning on and off with a field of its own.
var levelsOnly = efforts{low: "low", medium: "medium", high: "high", max: "high"}

// localBatch is no server's limit. It keeps one answer well under the limit on a body's size.
const localBatch = 512

var openAIFamilies = []family{
	{[]string{"gpt-5.6", "gpt-6-sol"}, func(h host) host { h.toolsWithoutReasoning = true; return h }},
	olderOpenAI(efforts{}, "gpt-3", "gpt-4", "chatgpt-", "gpt-5-chat", "gpt-audio", "o1-mini"),
	olderOpenAI(alwaysReasons, "o1", "o3", "o4"),
	olderOpenAI(efforts{"none", "medium", "low", "medium", "high", "xhigh"}, "gpt-5.2", "gpt-5.3", "gpt-5.4", "gpt-5.5"),
	olderOpenAI(usualEfforts, "gpt-5.1"),
	olderOpenAI(efforts{"minimal", "medium", "low", "medium", "high", "high"}, "gpt-5-"),
}

func withEfforts(e efforts, prefixes ...string) family {
	return family{prefixes, func(h host) host { h.efforts = e; return h }}
}

func olderOpenAI(e efforts, prefixes ...string) family {
	return family{prefixes, func(h host) host { h.efforts, h.cache = e, noCacheMarks; return h }}
}

// hostFor returns the form that the named host needs for model.
func hostFor(name, model string) host {
	h, known := hosts[name]
	if !known {
		h = hosts["compat"]
	}
	// A family's name follows the vendor's, or the ft: of a fine-tuned model.
	model = strings.TrimPrefix(strings.ToLower(model[strings.LastIndexByte(model, '/')+1:]), "ft:")
	for _, f := range h.families {
		for _, prefix := range f.prefixes {
			if strings.HasPrefix(model, prefix) || model == strings.TrimSuffix(prefix, "-") {
				return f.adjust(h)
			}
		}
	}
	return h
}
