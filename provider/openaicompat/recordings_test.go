package openaicompat_test

import (
	"net/http"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/recordings"
	"github.com/skyl-go/skyl/provider/openaicompat"
)

// knownHosts names the recorded hosts that have a form of their own.
var knownHosts = map[string]string{
	"api.openai.com": "openai", "resource.openai.azure.com": "azure", "resource.services.ai.azure.com": "azure",
	"api.groq.com": "groq", "openrouter.ai": "openrouter", "api.deepseek.com": "deepseek", "api.mistral.ai": "mistral",
	"api.x.ai": "xai", "api.together.xyz": "together", "api.cerebras.ai": "cerebras",
	"ollama.com": "ollama", "ollama.localhost": "ollama", "llamacpp.localhost": "llamacpp",
}

func openRecorded(x *recordings.Exchange, client *http.Client) skyl.Provider {
	return openaicompat.New(openaicompat.WithBaseURL("http://127.0.0.1/v1"), openaicompat.WithHTTPClient(client),
		openaicompat.WithName(knownHosts[x.Host]))
}

func TestRecordedAnswers(t *testing.T) {
	recordings.Run(t, recordings.Load(t, "openai-chat"), openRecorded, recordings.CheckAnswer, nil)
}

func TestRecordedModelLists(t *testing.T) {
	recordings.Run(t, recordings.Load(t, "openai-models"), openRecorded, recordings.CheckModels, nil)
}

func TestRecordedEmbeddings(t *testing.T) {
	recordings.Run(t, recordings.Load(t, "openai-embeddings"), openRecorded, recordings.CheckEmbeddings, nil)
}
