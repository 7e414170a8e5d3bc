package gemini_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/recordings"
	"github.com/skyl-go/skyl/provider/gemini"
)

func openRecorded(_ *recordings.Exchange, client *http.Client) skyl.Provider {
	return gemini.New(testKey, gemini.WithHTTPClient(client))
}

// recorded leaves out Vertex, which has its own test, and streams in the form of a JSON array,
// which skyl never asks for.
func recorded(t *testing.T, protocol string) []*recordings.Exchange {
	return slices.DeleteFunc(recordings.Load(t, protocol), func(x *recordings.Exchange) bool {
		return strings.Contains(x.Host, "aiplatform") || x.Streamed() && !strings.Contains(x.Request.Path, "alt=sse")
	})
}

func TestRecordedAnswers(t *testing.T) {
	recordings.Run(t, recorded(t, "gemini"), openRecorded, recordings.CheckAnswer, nil)
}

func TestRecordedEmbeddings(t *testing.T) {
	recordings.Run(t, recorded(t, "gemini-embeddings"), openRecorded, recordings.CheckEmbeddings, nil)
}

func TestRecordedModels(t *testing.T) {
	recordings.Run(t, recorded(t, "gemini-models"), openRecorded, recordings.CheckModels, nil)
}

const testKey = "test-key-0123456789"
