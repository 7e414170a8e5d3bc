package sandbox

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"
	"unicode"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/serve"
)

const (
	defaultDimensions = 64
	maxDimensions     = 4096
)

func (x *exchange) embed(req *skyl.EmbedRequest, mostInputs int) (*skyl.EmbedResponse, error) {
	x.Model = req.Model
	switch {
	case len(req.Inputs) > mostInputs:
		return nil, serve.BadRequest("input", "At most %d inputs can be in one batch, not %d.", mostInputs, len(req.Inputs))
	case req.Dimensions > maxDimensions:
		return nil, serve.BadRequest("dimensions", "A vector has at most %d dimensions, not %d.", maxDimensions, req.Dimensions)
	}
	resp := &skyl.EmbedResponse{Vectors: make([][]float32, len(req.Inputs))}
	for i, input := range req.Inputs {
		resp.Vectors[i] = vectorOf(input, cmp.Or(req.Dimensions, defaultDimensions))
		resp.Usage.InputTokens += tokensIn(input)
	}
	x.usage, x.metered = resp.Usage, true
	return resp, nil
}

// vectorOf adds a few random directions for each word, so that texts which share words lie close,
// and for the whole text, so that different texts differ. It has length 1.
func vectorOf(text string, dimensions int) []float32 {
	const directions = 8
	sum := make([]float64, dimensions)
	add := func(word string) {
		source := rand.NewPCG(uint64(newDigest().with(word)), 0)
		for range directions {
			bits := source.Uint64()
			sum[bits%uint64(dimensions)] += float64(int32(bits>>32)) + 0.5
		}
	}
	add(text)
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
		add(word)
	}
	var squares float64
	for _, value := range sum {
		squares += value * value
	}
	vector, length := make([]float32, dimensions), cmp.Or(math.Sqrt(squares), 1)
	for i, value := range sum {
		vector[i] = float32(value / length)
	}
	return vector
}
