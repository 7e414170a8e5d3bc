package classify

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/skyl-go/skyl/internal/jsonx"
)

// A failure is what an error body says, whatever its shape.
type failure struct {
	message        string
	detail         string   // further text, to match but not to show
	codes          []string // the most specific first
	nested         []string // the JSON that was found inside texts
	status         int      // given as a number inside the body
	requestID      string
	explicit       bool // the body calls itself an error
	retryDelay     time.Duration
	resetAt        time.Time
	dailyQuota     bool
	inFlightBudget bool
}

// maxNesting bounds errors that gateways wrap in one another.
const maxNesting = 6

func parseFailure(body []byte) *failure {
	f := &failure{}
	var value any
	if body = bytes.TrimSpace(body); jsonx.Unmarshal(body, &value) == nil {
		f.read(value, 0)
	} else if !bytes.HasPrefix(body, []byte("<")) { // a page says nothing that its status does not
		f.message = strings.ToValidUTF8(string(body), "\uFFFD")
	}
	return f
}

func (f *failure) read(value any, depth int) {
	if depth > maxNesting {
		return
	}
	switch v := value.(type) {
	case string:
		f.readText(v, depth)
	case []any:
		if len(v) > 0 {
			f.read(v[0], depth+1)
		}
	case map[string]any:
		f.readObject(v, depth)
	}
}

// readText keeps the first text as the message. A gateway may have put the upstream's body in it.
func (f *failure) readText(text string, depth int) {
	if f.message == "" {
		f.message = text
	} else {
		f.detail += text + "\n"
	}
	var nested map[string]any
	if start := strings.IndexByte(text, '{'); start >= 0 && jsonx.Unmarshal([]byte(text[start:]), &nested) == nil {
		f.nested = append(f.nested, text[start:])
		f.readObject(nested, depth+1)
	}
}

func (f *failure) readObject(object map[string]any, depth int) {
	f.explicit = f.explicit || object["error"] != nil || object["object"] == "error" || object["type"] == "error"
	f.requestID = cmp.Or(f.requestID, stringAt(object, "request_id"))
	f.read(object["error"], depth+1)
	if response, ok := object["response"].(map[string]any); ok {
		f.read(response["error"], depth+1)
	}
	for _, name := range [...]string{"message", "Message", "msg", "detail", "errors"} {
		f.read(object[name], depth+1)
	}
	f.readDetails(object["details"])
	for _, name := range [...]string{"code", "type", "status", "__type", "originalStatusCode"} {
		f.addCode(object[name])
	}
	// One host explains "Param Incorrect" only here; elsewhere it is a field's name.
	f.detail += stringAt(object, "param") + "\n"
	if metadata, ok := object["metadata"].(map[string]any); ok {
		f.readOpenRouter(metadata, depth)
	}
}

func (f *failure) addCode(value any) {
	code, _ := value.(string)
	if number, ok := value.(float64); ok {
		code = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if status, err := strconv.Atoi(code); err == nil && status >= 400 && status < 600 {
		f.status = cmp.Or(f.status, status)
	} else if code != "" && code != "error" {
		f.codes = append(f.codes, code)
	}
}

// readDetails reads Anthropic's object and Google's list.
func (f *failure) readDetails(details any) {
	list, ok := details.([]any)
	if !ok {
		list = []any{details}
	}
	for _, entry := range list {
		f.addCode(cmp.Or(stringAt(entry, "error_code"), stringAt(entry, "reason")))
		if delay, err := time.ParseDuration(stringAt(entry, "retryDelay")); err == nil {
			f.retryDelay = delay
		}
		object, _ := entry.(map[string]any)
		violations, _ := object["violations"].([]any)
		for _, violation := range violations {
			f.dailyQuota = f.dailyQuota || strings.Contains(stringAt(violation, "quotaId"), "PerDay")
		}
	}
}

func (f *failure) readOpenRouter(metadata map[string]any, depth int) {
	f.read(metadata["raw"], depth+1)
	f.addCode(metadata["error_type"])
	f.inFlightBudget = metadata["limit_source"] == "openrouter_in_flight_budget"
	if millis, err := strconv.ParseInt(stringAt(metadata["headers"], "X-RateLimit-Reset"), 10, 64); err == nil {
		f.resetAt = time.UnixMilli(millis)
	}
}

func stringAt(value any, name string) string {
	object, _ := value.(map[string]any)
	text, _ := object[name].(string)
	return text
}
