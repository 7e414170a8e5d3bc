package provider

import (
	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/provider/azure"
	"github.com/skyl-go/skyl/provider/bedrock"
	"github.com/skyl-go/skyl/provider/gemini"
	"github.com/skyl-go/skyl/provider/openai"
	"github.com/skyl-go/skyl/provider/openaicompat"
	"github.com/skyl-go/skyl/provider/vertex"
)

// A host is one name that Open takes.
type host struct {
	open func(*settings) skyl.Provider
	// baseURL is empty where the provider's package knows it.
	baseURL               string
	needsURL, keyOptional bool
	// The variables that the vendor's own tools read.
	otherKeyVariable, otherURLVariable string
}

func hosted(baseURL string) host { return host{open: openCompat, baseURL: baseURL} }

func local(baseURL string) host { return host{open: openCompat, baseURL: baseURL, keyOptional: true} }

var hosts = map[string]host{
	"openai":    {open: openOpenAI},
	"anthropic": {open: openAnthropic},
	"gemini":    {open: openGemini, otherKeyVariable: "GOOGLE_API_KEY"},
	"azure":     {open: openAzure, needsURL: true, otherKeyVariable: "AZURE_OPENAI_API_KEY", otherURLVariable: "AZURE_OPENAI_ENDPOINT"},
	"vertex":    {open: openVertex, keyOptional: true},
	"bedrock":   {open: openBedrock, keyOptional: true},
	"compat":    {open: openCompat, needsURL: true, keyOptional: true},

	"groq":       hosted("https://api.groq.com/openai/v1"),
	"openrouter": hosted("https://openrouter.ai/api/v1"),
	"deepseek":   hosted("https://api.deepseek.com/v1"),
	"mistral":    hosted("https://api.mistral.ai/v1"),
	"xai":        hosted("https://api.x.ai/v1"),
	"together":   hosted("https://api.together.xyz/v1"),
	"cerebras":   hosted("https://api.cerebras.ai/v1"),
	"fireworks":  hosted("https://api.fireworks.ai/inference/v1"),

	"ollama":   local("http://localhost:11434/v1"),
	"vllm":     local("http://localhost:8000/v1"),
	"llamacpp": local("http://localhost:8080/v1"),
	"lmstudio": local("http://localhost:1234/v1"),
}

// withHeaders appends the headers as options of one package.
func withHeaders[O any](s *settings, header func(name, value string) O, opts ...O) []O {
	for _, h := range s.headers {
		opts = append(opts, header(h[0], h[1]))
	}
	return opts
}

func openCompat(s *settings) skyl.Provider {
	return openaicompat.New(withHeaders(s, openaicompat.WithHeader, openaicompat.WithDialect(s.kind), openaicompat.WithAPIKey(s.key),
		openaicompat.WithName(s.name), openaicompat.WithBaseURL(s.baseURL), openaicompat.WithHTTPClient(s.client), openaicompat.WithKeyFunc(s.keyFunc))...)
}

func openOpenAI(s *settings) skyl.Provider {
	return openai.New(s.key, withHeaders(s, openai.WithHeader,
		openai.WithName(s.name), openai.WithBaseURL(s.baseURL), openai.WithHTTPClient(s.client), openai.WithKeyFunc(s.keyFunc))...)
}

func openAnthropic(s *settings) skyl.Provider {
	return anthropic.New(s.key, withHeaders(s, anthropic.WithHeader,
		anthropic.WithName(s.name), anthropic.WithBaseURL(s.baseURL), anthropic.WithHTTPClient(s.client), anthropic.WithKeyFunc(s.keyFunc))...)
}

func openGemini(s *settings) skyl.Provider {
	return gemini.New(s.key, withHeaders(s, gemini.WithHeader,
		gemini.WithName(s.name), gemini.WithBaseURL(s.baseURL), gemini.WithHTTPClient(s.client), gemini.WithKeyFunc(s.keyFunc))...)
}

func openAzure(s *settings) skyl.Provider {
	return azure.New(s.key, withHeaders(s, azure.WithHeader,
		azure.WithName(s.name), azure.WithBaseURL(s.baseURL), azure.WithHTTPClient(s.client), azure.WithKeyFunc(s.keyFunc))...)
}

func openVertex(s *settings) skyl.Provider {
	return vertex.New(withHeaders(s, vertex.WithHeader, vertex.WithAPIKey(s.key),
		vertex.WithName(s.name), vertex.WithBaseURL(s.baseURL), vertex.WithHTTPClient(s.client), vertex.WithKeyFunc(s.keyFunc))...)
}

func openBedrock(s *settings) skyl.Provider {
	return bedrock.New(withHeaders(s, bedrock.WithHeader, bedrock.WithAPIKey(s.key),
		bedrock.WithName(s.name), bedrock.WithBaseURL(s.baseURL), bedrock.WithHTTPClient(s.client), bedrock.WithKeyFunc(s.keyFunc))...)
}
