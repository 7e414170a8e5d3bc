package converse

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/classify"
	"github.com/skyl-go/skyl/internal/httpcall"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/wire"
)

type object = map[string]any

// An embedForm is one maker's form of InvokeModel: Converse has no embeddings.
type embedForm struct {
	prefix string
	limit  int
	// request is given a nil dimensions for the model's own length.
	request func(inputs []string, dimensions any) object
	// vectors reads the answer's embeddings member. With nil, its embedding member is the one vector.
	vectors func(embeddings jsontext.Value) ([][]float32, error)
}

// embedForms is searched in order. Each asks for an error, where the default is to cut a long input short.
var embedForms = []embedForm{
	{prefix: "cohere.", limit: 96, vectors: cohereVectors, request: func(inputs []string, dimensions any) object {
		return object{"texts": inputs, "input_type": "search_document", "truncate": "NONE", "output_dimension": dimensions}
	}},
	{prefix: "amazon.nova", limit: 1, vectors: novaVectors, request: func(inputs []string, dimensions any) object {
		return object{"taskType": "SINGLE_EMBEDDING", "singleEmbeddingParams": object{
			"embeddingPurpose": "GENERIC_INDEX", "embeddingDimension": dimensions,
			"text": object{"truncationMode": "NONE", "value": inputs[0]},
		}}
	}},
	{prefix: "amazon.titan-embed-image", limit: 1, request: func(inputs []string, dimensions any) object {
		return object{"inputText": inputs[0], "embeddingConfig": object{"outputEmbeddingLength": cmp.Or[any](dimensions, 1024)}}
	}},
	{limit: 1, request: func(inputs []string, dimensions any) object {
		return object{"inputText": inputs[0], "dimensions": dimensions}
	}},
}

func embedFormOf(model string) embedForm {
	id := baseModel(model)
	return embedForms[slices.IndexFunc(embedForms, func(f embedForm) bool { return strings.HasPrefix(id, f.prefix) })]
}

// EmbedLimit returns how many inputs model takes in one request.
func EmbedLimit(model string) int { return embedFormOf(model).limit }

// Embed makes one attempt at a batch of embeddings.
func Embed(ctx context.Context, endpoint *httpcall.Endpoint, req *skyl.EmbedRequest) (*skyl.EmbedResponse, error) {
	form := embedFormOf(req.Model)
	if len(req.Inputs) == 0 || len(req.Inputs) > form.limit {
		message := "this model embeds at least 1 and at most " + strconv.Itoa(form.limit) + " of the inputs in a request"
		return nil, &skyl.Error{Provider: endpoint.Name(), Kind: skyl.ErrBadRequest, Message: message}
	}
	var dimensions any
	if req.Dimensions > 0 {
		dimensions = req.Dimensions
	}
	body, err := wire.EncodeJSON(endpoint.Name(), withoutNils(form.request(req.Inputs, dimensions)), req.ProviderOptions)
	if err != nil {
		return nil, err
	}
	reply, err := endpoint.Send(ctx, httpcall.Request{Path: modelPath(req.Model, "invoke"), Body: body})
	if err != nil {
		return nil, err
	}
	if body, err = reply.ReadAll(ctx); err != nil {
		return nil, err
	}
	vectors, tokens, err := form.decode(body)
	if err != nil {
		return nil, reply.Fail(classify.Malformed(body, err))
	}
	if counted, err := strconv.Atoi(reply.Header.Get("X-Amzn-Bedrock-Input-Token-Count")); err == nil {
		tokens = counted
	}
	return &skyl.EmbedResponse{Provider: endpoint.Name(), Model: req.Model, Vectors: vectors, Usage: skyl.Usage{InputTokens: tokens}}, nil
}

func withoutNils(o object) object {
	for name, value := range o {
		if nested, ok := value.(object); ok {
			withoutNils(nested)
		} else if value == nil {
			delete(o, name)
		}
	}
	return o
}

func (f embedForm) decode(body []byte) (vectors [][]float32, tokens int, err error) {
	var answer struct {
		One    []float32      `json:"embedding"`
		Many   jsontext.Value `json:"embeddings"`
		Tokens int            `json:"inputTextTokenCount"`
	}
	if err := jsonx.Unmarshal(body, &answer); err != nil {
		return nil, 0, err
	}
	if vectors = [][]float32{answer.One}; f.vectors != nil && answer.Many != nil {
		vectors, err = f.vectors(answer.Many)
	}
	if err == nil && (len(vectors) == 0 || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 })) {
		err = errors.New("a vector is missing")
	}
	return vectors, answer.Tokens, err
}

// cohereVectors reads a plain list, or the lists by type of number that newer models send.
func cohereVectors(embeddings jsontext.Value) ([][]float32, error) {
	var byType struct {
		Float [][]float32 `json:"float"`
	}
	var into any = &byType.Float
	if embeddings.Kind() == '{' {
		into = &byType
	}
	err := jsonx.Unmarshal(embeddings, into)
	return byType.Float, err
}

func novaVectors(embeddings jsontext.Value) (vectors [][]float32, err error) {
	var list []struct {
		Vector []float32 `json:"embedding"`
	}
	err = jsonx.Unmarshal(embeddings, &list)
	for _, entry := range list {
		vectors = append(vectors, entry.Vector)
	}
	return vectors, err
}
