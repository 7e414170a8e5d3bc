package serve

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
)

// openAI is what Chat and Responses share.
type openAI struct{}

type openAIError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

type openAIErrorBody struct {
	Error openAIError `json:"error"`
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func newOpenAIError(e *Error) openAIError {
	kind, code := "invalid_request_error", ""
	switch {
	case e.is(skyl.ErrQuota), e.Status == http.StatusPaymentRequired:
		kind, code = "insufficient_quota", "insufficient_quota"
	case e.is(skyl.ErrContextLength):
		code = "context_length_exceeded"
	case e.is(skyl.ErrRefusal):
		code = "content_policy_violation"
	case e.is(skyl.ErrUnsupported):
		code = "unsupported_parameter"
	case e.is(skyl.ErrNotFound):
		code = "model_not_found"
	case e.Status == http.StatusUnauthorized:
		code = "invalid_api_key"
	case e.Status == http.StatusTooManyRequests:
		kind, code = "rate_limit_error", "rate_limit_exceeded"
	case e.Status == http.StatusServiceUnavailable, e.Status == statusOverloaded:
		kind, code = "server_error", "server_is_overloaded"
	case e.Status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return openAIError{e.Message, kind, orNull(e.Param), orNull(cmp.Or(e.Code, code))}
}

func (openAI) EncodeError(e *Error) []byte { return marshal(openAIErrorBody{newOpenAIError(e)}) }

func (openAI) EncodeModels(models []skyl.ModelInfo, _ bool) []byte {
	type model struct {
		ID      string `json:"id"`
		Object  string `json:"object"`
		Created int    `json:"created"`
		OwnedBy string `json:"owned_by"`
	}
	data := make([]model, len(models))
	for i, m := range models {
		data[i] = model{ID: m.ID, Object: "model", OwnedBy: "skyl"}
	}
	return marshal(struct {
		Object string  `json:"object"`
		Data   []model `json:"data"`
	}{"list", data})
}

func (openAI) SetRateLimit(header http.Header, limits skyl.RateLimit) {
	set := func(quota skyl.Quota, limit, remaining, reset string) {
		if quota.Limit > 0 {
			header[limit], header[remaining] = []string{strconv.Itoa(quota.Limit)}, []string{strconv.Itoa(quota.Remaining)}
			header[reset] = []string{(quota.Reset + time.Millisecond - 1).Truncate(time.Millisecond).String()}
		}
	}
	set(limits.Requests, "X-Ratelimit-Limit-Requests", "X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests")
	set(cmp.Or(limits.Tokens, limits.InputTokens), "X-Ratelimit-Limit-Tokens", "X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens")
}

// openAIFunction is a tool, or the choice of one. Chat nests it, and Responses does not.
type openAIFunction struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"`
	Strict      bool           `json:"strict"`
}

func (c *Call) addFunction(f *openAIFunction, mark *skyl.CacheMark) {
	c.require("tools.name", f.Name != "")
	if f.Strict {
		c.hint("tools.strict")
	}
	tool := skyl.Tool{Name: f.Name, Description: f.Description, Parameters: c.schema("tools.parameters", f.Parameters), Cache: mark}
	c.Request.Tools = append(c.Request.Tools, tool)
}

type openAIToolChoice struct {
	Type     string         `json:"type"`
	Name     string         `json:"name"`
	Function openAIFunction `json:"function"`
}

func (c *Call) setOpenAIToolChoice(choice *textOr[openAIToolChoice], parallel *bool) {
	switch mode := skyl.ToolChoiceMode(choice.text); {
	case !choice.given:
	case mode == skyl.ToolChoiceAuto, mode == skyl.ToolChoiceNone, mode == skyl.ToolChoiceRequired:
		c.Request.ToolChoice = &skyl.ToolChoice{Mode: mode}
	case choice.isText:
		c.unknownValue("tool_choice", choice.text)
	case choice.value.Type == "function":
		c.Request.ToolChoice = &skyl.ToolChoice{Mode: skyl.ToolChoiceSpecific, Name: cmp.Or(choice.value.Name, choice.value.Function.Name)}
	default:
		c.untranslatable("tool_choice.type=" + choice.value.Type)
	}
	if parallel != nil && !*parallel && len(c.Request.Tools) > 0 {
		c.untranslatable("parallel_tool_calls")
	}
}

type openAISchema struct {
	Name   string         `json:"name"`
	Schema jsontext.Value `json:"schema"`
}

func (c *Call) setOpenAIFormat(param, kind string, schema *openAISchema) {
	switch kind {
	case "", "text":
	case "json_object":
		c.Request.ResponseFormat = &skyl.ResponseFormat{}
	case "json_schema":
		c.require(param+".name", schema.Name != "")
		c.Request.ResponseFormat = &skyl.ResponseFormat{Name: schema.Name, Schema: c.schema(param+".schema", schema.Schema)}
	default:
		c.unknownValue(param+".type", kind)
	}
}

// openAIFile is a document in a message.
type openAIFile struct {
	Data string `json:"file_data"`
	URL  string `json:"file_url"`
	ID   string `json:"file_id"`
	Name string `json:"filename"`
}

func (c *Call) appendFile(parts []skyl.Part, file *openAIFile) []skyl.Part {
	if file.ID != "" {
		c.untranslatable("file_id")
		return parts
	}
	document := skyl.Document{Name: file.Name}
	document.MediaType, document.Data, document.URL = c.media("file_data", cmp.Or(file.Data, file.URL))
	if file.Data != "" && document.URL != "" { // bare base64
		document = skyl.Document{Name: file.Name, MediaType: "application/pdf", Data: c.base64("file_data", file.Data)}
	}
	return append(parts, document)
}

func (c *Call) image(url, detail string) skyl.Image {
	if detail != "" && detail != "auto" {
		c.hint("image detail")
	}
	var image skyl.Image
	image.MediaType, image.Data, image.URL = c.media("image_url", url)
	return image
}

type openAIInputDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens,omitzero"`
}

type openAIOutputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}

// unknownStop words a stop that the dialect has no word for. It must not pass for a clean one.
func unknownStop(resp *skyl.Response) string { return cmp.Or(resp.RawStopReason, "unknown") }

const commentHeartbeat = ": keep-alive\n\n"
