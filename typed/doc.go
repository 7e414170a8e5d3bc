// Package typed puts Go types on both sides of a model: [Generate] returns an answer as a value,
// [NewTool] makes a tool of a function, and [Run] calls tools until the model has an answer.
//
// # Types
//
// A type's schema follows encoding/json, with properties in field order. A field is required unless
// it is tagged omitempty or omitzero, a pointer may be null, and a jsonschema tag describes the
// field to the model:
//
//	type Ticket struct {
//		Title string   `json:"title" jsonschema:"one line, no full stop"`
//		Tags  []string `json:"tags,omitempty"`
//	}
//
// A type that is a [Schemer] gives its own schema, and one with UnmarshalText is a string. If the
// answer's or the arguments' type has a method Validate() error, a value must pass that too.
// A type that is not a JSON object travels as {"value": …}, since providers want an object.
package typed
