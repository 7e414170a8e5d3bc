package converse

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/history"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/schemadialect"
	"github.com/skyl-go/skyl/internal/wire"
)

type request struct {
	System      []block         `json:"system,omitzero"`
	Tools       toolConfig      `json:"toolConfig,omitzero"`
	Messages    []message       `json:"messages"`
	Inference   inferenceConfig `json:"inferenceConfig,omitzero"`
	Output      outputConfig    `json:"outputConfig,omitzero"`
	ModelFields object          `json:"additionalModelRequestFields,omitempty"`
}

type inferenceConfig struct {
	MaxTokens   int      `json:"maxTokens,omitzero"`
	Temperature *float64 `json:"temperature,omitzero"`
	TopP        *float64 `json:"topP,omitzero"`
	Stop        []string `json:"stopSequences,omitempty"`
}

type outputConfig struct {
	Effort skyl.Effort `json:"effort,omitzero"`
	Format object      `json:"textFormat,omitzero"`
}

type toolConfig struct {
	Tools  []tool `json:"tools"`
	Choice object `json:"toolChoice,omitzero"`
}

type tool struct {
	Spec struct {
		Name        string `json:"name"`
		Description string `json:"description,omitzero"`
		Input       struct {
			Schema jsontext.Value `json:"json"`
		} `json:"inputSchema"`
	} `json:"toolSpec,omitzero"`
	CachePoint *cachePoint `json:"cachePoint,omitzero"`
}

// An encoder builds one request.
type encoder struct {
	req    *skyl.Request
	out    *wire.Encoding
	family family
	body   request

	maker string
	// toolsAsText is set when no tool is offered, since Bedrock then refuses tool blocks in the history.
	toolsAsText   bool
	surplusMarks  int
	documentNames map[string]int // how often each was seen or made
}

var idRule = history.IDRule{MaxLength: 64, Plain: true}

// Encode implements [wire.Codec].
func (Codec) Encode(req *skyl.Request, mode wire.Mode, out *wire.Encoding) ([]byte, error) {
	e := &encoder{req: req, out: out, family: familyOf(req.Model), maker: makerOf(req.Model)}
	e.body.Inference = inferenceConfig{MaxTokens: req.MaxTokens, Temperature: req.Temperature, TopP: req.TopP, Stop: req.Stop}
	messages := history.Translate(req.Messages, history.Target{Protocol: relay.Converse, Provider: out.Provider, IDs: idRule}, out)
	e.surplusMarks = e.countMarks(messages) - maxCachePoints
	if err := e.addTools(); err != nil {
		return nil, err
	}
	e.addSystem()
	if err := cmp.Or(e.addMessages(messages), e.addFormat(), e.addThinking()); err != nil {
		return nil, err
	}
	if mode == wire.Count {
		e.body.Inference, e.body.Output = inferenceConfig{}, outputConfig{}
		return jsonx.Marshal(WrapForCount(&e.body))
	}
	return jsonx.Marshal(&e.body)
}

// WrapForCount puts the members of a request where CountTokens has them.
func WrapForCount(members any) map[string]any { return object{"input": object{"converse": members}} }

func (e *encoder) addSystem() {
	e.body.System = appendText(nil, e.req.System)
	for _, piece := range e.req.SystemParts {
		e.body.System = e.appendCachePoint(appendText(e.body.System, piece.Text), piece.Cache)
	}
}

// offersTools is false for ToolChoiceNone, which Converse has no word for.
func (e *encoder) offersTools() bool {
	return len(e.req.Tools) > 0 && (e.req.ToolChoice == nil || e.req.ToolChoice.Mode != skyl.ToolChoiceNone)
}

func (e *encoder) addTools() error {
	if !e.offersTools() {
		e.toolsAsText = e.req.ProviderOptions["toolConfig"] == nil
		return nil
	}
	config := &e.body.Tools
	for _, from := range e.req.Tools {
		schema, err := wire.ToolSchema(from)
		if err != nil {
			return err
		}
		var t tool
		t.Spec.Name, t.Spec.Description, t.Spec.Input.Schema = from.Name, from.Description, schema
		config.Tools = append(config.Tools, t)
		if from.Cache != nil && e.family.cache == cachePrompt {
			e.out.Warn("this model takes no cache mark on a tool, so it was not sent")
		} else if point := e.cachePoint(from.Cache); point != nil {
			config.Tools = append(config.Tools, tool{CachePoint: point})
		}
	}
	if choice := e.req.ToolChoice; choice != nil {
		switch choice.Mode {
		case skyl.ToolChoiceRequired:
			config.Choice = object{"any": object{}}
		case skyl.ToolChoiceSpecific:
			config.Choice = object{"tool": object{"name": choice.Name}}
		default:
			config.Choice = object{"auto": object{}}
		}
	}
	return nil
}

func (e *encoder) addFormat() error {
	format := e.req.ResponseFormat
	if format == nil {
		return nil
	}
	if format.Schema == nil {
		return wire.Unsupported("Bedrock has no JSON mode without a schema: set ResponseFormat.Schema")
	}
	schema, err := jsonx.Schema(format.Schema)
	if err != nil {
		return fmt.Errorf("ResponseFormat: %w", err)
	}
	adapted, err := schemadialect.Anthropic(schema)
	if err != nil {
		return wire.Unsupported("ResponseFormat: %v", err)
	}
	for _, warning := range adapted.Warnings {
		e.out.Warn("%s", warning)
	}
	definition := object{"name": cmp.Or(format.Name, "response"), "schema": string(adapted.Schema)}
	e.body.Output.Format = object{"type": "json_schema", "structure": object{"jsonSchema": definition}}
	return nil
}

const maxCachePoints = 4

func (e *encoder) countMarks(messages []skyl.Message) int {
	count := countFunc(messages, func(m skyl.Message) bool { return m.Cache != nil }) +
		countFunc(e.req.SystemParts, func(p skyl.SystemPart) bool { return p.Cache != nil })
	if e.offersTools() && e.family.cache == cacheAnywhere {
		count += countFunc(e.req.Tools, func(t skyl.Tool) bool { return t.Cache != nil })
	}
	return count
}

func countFunc[T any](list []T, counts func(T) bool) (count int) {
	for _, item := range list {
		if counts(item) {
			count++
		}
	}
	return count
}

// cachePoint is asked for each mark in the order of the prompt, and returns nil for one that is not sent.
func (e *encoder) cachePoint(mark *skyl.CacheMark) *cachePoint {
	const defaultTTL = 5 * time.Minute
	switch {
	case mark == nil:
		return nil
	case e.family.cache == cacheNowhere:
		e.out.Warn("this model takes no cache marks, so they were not sent")
		return nil
	case e.surplusMarks > 0:
		e.surplusMarks--
		e.out.Warn("Bedrock takes %d cache marks, so only the last were sent", maxCachePoints)
		return nil
	}
	point, ttl := &cachePoint{Type: "default"}, defaultTTL
	if mark.TTL > defaultTTL && e.family.cache == cacheAnywhere {
		point.TTL, ttl = "1h", time.Hour
	}
	if mark.TTL != 0 && mark.TTL != ttl {
		e.out.Warn("a cache TTL of %v is not offered, so it is %v", mark.TTL, ttl)
	}
	return point
}

func (e *encoder) appendCachePoint(blocks []block, mark *skyl.CacheMark) []block {
	point := e.cachePoint(mark)
	if point == nil {
		return blocks
	}
	if len(blocks) == 0 || blocks[len(blocks)-1].CachePoint != nil || blocks[len(blocks)-1].Reasoning != nil {
		e.out.Warn("a cache mark that follows nothing to cache was not sent")
		return blocks
	}
	return append(blocks, block{CachePoint: point})
}
