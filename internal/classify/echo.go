package classify

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
)

// DistrustEcho keeps a caller's own words from speaking for the provider. Errors quote requests,
// so a prompt could otherwise ask for a wait, or pass for a spent account, and so hold back every
// other caller. path and body are what was sent.
func DistrustEcho(e *skyl.Error, path string, body []byte) {
	phrases := tellingPhrases(e)
	if len(phrases) == 0 {
		return
	}
	sent := jsontext.Value(bytes.Clone(body))
	_ = sent.Format(jsonx.Lax, jsontext.PreserveRawStrings(false)) // undoes needless escapes; a GET has no JSON
	words := strings.ToLower(path + "\n" + string(sent))
	for _, phrase := range phrases {
		if strings.Contains(words, phrase) {
			e.CallerOnly, e.RetryAfter = true, 0
		}
	}
}

// tellingPhrases returns, in lower case, the words of e's body that may have given it a wait hint,
// or a kind that its status does not have and that counts against the target.
func tellingPhrases(e *skyl.Error) (phrases []string) {
	p := patterns()
	var telling []*regexp.Regexp
	if e.RetryAfter > 0 {
		telling = append(telling, p.waitHint)
	}
	byStatus := kindOfStatus(e.StatusCode)
	if countsAgainstTarget(e.Kind) && !errors.Is(e.Kind, byStatus) {
		telling = append(telling, p.badKey, p.emptyAccount, p.lastingLimit, p.noCapacity)
	}
	if len(telling) == 0 {
		return nil
	}
	text := strings.ToLower(e.Message + "\n" + e.Body)
	for _, pattern := range telling {
		phrases = append(phrases, pattern.FindAllString(text, -1)...)
	}
	// JSON inside a message is read as a router's copy of the upstream's error, but may be a quote too.
	if start := strings.IndexByte(e.Message, '{'); start >= 0 {
		quoted := jsonx.Quote(strings.ToLower(e.Message[start:]))
		phrases = append(phrases, string(quoted[1:len(quoted)-1]), strings.ToLower(e.Message[start:]))
	}
	return phrases
}

func countsAgainstTarget(kind error) bool {
	for _, counted := range [...]error{skyl.ErrAuth, skyl.ErrQuota, skyl.ErrRateLimit, skyl.ErrServer, skyl.ErrTimeout} {
		if errors.Is(kind, counted) {
			return true
		}
	}
	return false
}
