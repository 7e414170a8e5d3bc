package typed

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schemer is a type that gives its own schema, such as an enum or a number with bounds.
// The method is called on a zero value.
type Schemer interface {
	JSONSchema() *jsonschema.Schema
}

// schemaOf derives the schema of the JSON that encoding/json reads into t.
func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	s := survey{special: map[reflect.Type]*jsonschema.Schema{}, entered: map[reflect.Type]bool{}}
	if err := s.visit(t); err != nil {
		return nil, err
	}
	for t.Kind() == reflect.Pointer { // null is no answer
		t = t.Elem()
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: s.special})
	if err != nil {
		return nil, err
	}
	tidy(schema)
	return schema, nil
}

// A survey finds the types whose JSON does not follow from their kind.
type survey struct {
	special map[reflect.Type]*jsonschema.Schema
	entered map[reflect.Type]bool // true on the way down, false once done
}

func (s *survey) visit(t reflect.Type) error {
	if inside, seen := s.entered[t]; inside {
		return fmt.Errorf("%v contains itself: give it a JSONSchema method", t)
	} else if seen {
		return nil
	}
	s.entered[t] = true
	defer func() { s.entered[t] = false }()
	if schema := specialSchema(t); schema != nil {
		s.special[t] = schema
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return s.visit(t.Elem())
	case reflect.Struct:
		return s.visitFields(t)
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return fmt.Errorf("JSON cannot be read into the interface %v", t)
		}
	default:
	}
	return nil
}

// visitFields also refuses the fields whose derived schema would disagree with encoding/json.
func (s *survey) visitFields(t reflect.Type) error {
	for _, field := range reflect.VisibleFields(t) {
		tag := field.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		switch {
		case field.Anonymous:
			if name != "" || field.IsExported() && !isStruct(field.Type) {
				return fmt.Errorf("the field %s of %v is embedded and its fields are not promoted in JSON: give it a name", field.Name, t)
			}
		case !field.IsExported() || tag == "-":
		case slices.Contains(strings.Split(options, ","), "string"):
			return fmt.Errorf("the field %s of %v has the json option \"string\", which is not supported", field.Name, t)
		default:
			if err := s.visit(field.Type); err != nil {
				return err
			}
		}
	}
	return nil
}

func isStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

func specialSchema(t reflect.Type) *jsonschema.Schema {
	switch value := reflect.New(t).Interface().(type) {
	case Schemer:
		return value.JSONSchema()
	case *time.Time:
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case *time.Duration:
		return &jsonschema.Schema{Type: "integer", Description: "nanoseconds"}
	case *json.RawMessage:
		return &jsonschema.Schema{}
	case *json.Number:
		return &jsonschema.Schema{Type: "number"}
	case *big.Int:
		return &jsonschema.Schema{Type: "integer"}
	case encoding.TextUnmarshaler:
		return &jsonschema.Schema{Type: "string"}
	case *[]byte:
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	}
	return nil
}

// tidy turns a schema of what Go may write into one of what a model should.
func tidy(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	switch {
	case slices.Equal(s.Types, []string{"null", "array"}): // an empty list says the same, and providers ration unions
		s.Type, s.Types = "array", nil
	case slices.Equal(s.Types, []string{"null"}): // a pointer to a special type that names no type
		s.Types = nil
	case slices.Contains(s.Types, "null") && s.Enum != nil && !slices.Contains(s.Enum, nil):
		s.Enum = append(slices.Clip(s.Enum), nil)
	case s.Type == "object" && s.Properties == nil: // some hosts demand the keyword
		if others := s.AdditionalProperties; others != nil && others.Not != nil {
			s.Properties = map[string]*jsonschema.Schema{}
		}
	}
	tidy(s.Items)
	tidy(s.AdditionalProperties)
	for _, property := range s.Properties {
		tidy(property)
	}
}
