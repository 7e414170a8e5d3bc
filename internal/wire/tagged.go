package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
)

// DecodeTagged decodes an object whose "type" member says what it is into v, which holds that member
// in *tag. An object of a type that is not known may use v's names for values of another shape: that
// is no error, and only *tag can then be trusted.
func DecodeTagged(data []byte, v any, tag *string, known []string) error {
	err := jsonx.Unmarshal(data, v)
	if err == nil {
		return nil
	}
	var head struct {
		Type string `json:"type"`
	}
	if jsonx.Unmarshal(data, &head) != nil || head.Type == "" || slices.Contains(known, head.Type) {
		return err
	}
	*tag = head.Type
	return nil
}

// Members returns opaque data that is a JSON object, to embed in a request. Nil has no members.
func Members(opaque *skyl.Opaque) (jsontext.Value, error) {
	if opaque == nil {
		return nil, nil
	}
	if !strings.HasPrefix(strings.TrimSpace(opaque.Data), "{") {
		return nil, DamagedOpaque(errors.New("it is not a JSON object"))
	}
	return jsontext.Value(opaque.Data), nil
}

// DamagedOpaque returns the error for opaque data that is not as it was issued.
func DamagedOpaque(cause error) error {
	return fmt.Errorf("opaque data in the history is damaged: %w", cause)
}

// IssueJSON returns v as the provider's own data.
func IssueJSON(turn *Turn, v any) (*skyl.Opaque, error) {
	data, err := jsonx.MarshalVerbatim(v)
	return turn.Issue(string(data)), err
}
