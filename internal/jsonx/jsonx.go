// Package jsonx is the JSON codec with the options that wire traffic needs.
package jsonx

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Lax accepts duplicate names and replaces invalid UTF-8: by default one lone surrogate
// would fail a frame, and one bad byte in a prompt would fail the request.
var Lax = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var (
	// Sorted map keys make equal requests equal bytes, so that prompt caches hit.
	stable = json.JoinOptions(Lax, json.Deterministic(true))
	// Users tag their types for encoding/json.
	userTypes = json.JoinOptions(stable, jsonv1.OmitEmptyWithLegacySemantics(true), jsonv1.FormatDurationAsNano(true))
)

// Marshal encodes one of our own types.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, stable) }

// Unmarshal decodes data into v.
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, Lax) }

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool { return jsontext.Value(data).IsValid(Lax) }

// IsObject reports whether data is one JSON object.
func IsObject(data []byte) bool { return jsontext.Value(data).Kind() == '{' && Valid(data) }

// Schema encodes a user's JSON Schema. Raw JSON, also as []byte or string, keeps its property order.
func Schema(schema any) (jsontext.Value, error) {
	switch text := schema.(type) {
	case []byte:
		schema = jsontext.Value(text)
	case string:
		schema = jsontext.Value(text)
	}
	// Not json.Marshal: a run of small values makes its pool drop the large buffer that the request needs next.
	const usualBytes = 512
	buffer := bytes.NewBuffer(make([]byte, 0, usualBytes))
	// Through the pointer to an interface, a map is written without reflection.
	if err := json.MarshalWrite(buffer, &schema, userTypes); err != nil {
		return nil, err
	}
	data := buffer.Bytes()
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil, errors.New("a JSON Schema must be an object")
	}
	return data, nil
}

// MarshalVerbatim is [Marshal] that also keeps the escapes in raw values as they are.
func MarshalVerbatim(v any) ([]byte, error) {
	return json.Marshal(v, stable, jsontext.PreserveRawStrings(true))
}
