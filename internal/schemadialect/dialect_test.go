package schemadialect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

type adaptFunc func(jsontext.Value) (Result, error)

var dialects = map[string]adaptFunc{"openai": OpenAIStrict, "anthropic": Anthropic, "gemini": Gemini}

// object returns a closed object whose one required property, x, has the schema x.
func object(x string, more ...string) string {
	return `{"type":"object","properties":{"x":` + x + `},"required":["x"],"additionalProperties":false` + strings.Join(more, "") + `}`
}

const (
	text     = `{"type":"string"}`
	linked   = `{"anyOf":[{"$ref":"#"},{"type":"null"}]}`
	open     = `{"type":"object","properties":{"z":` + text + `,"a":` + text + `},"required":["a"]`
	aMap     = `{"type":"object","additionalProperties":` + text + `}`
	pair     = `{"type":"array","prefixItems":[` + text + `],"items":false}`
	refToDef = `{"$ref":"#/$defs/d"}`
)

func TestAdapt(t *testing.T) {
	defs := `,"$defs":{"d":` + text + `}`
	for _, tt := range []struct{ name, dialects, schema, want, warning string }{
		{name: "acceptable already", dialects: "openai anthropic gemini", schema: object(`{"type":["null","string"],"enum":["a",null]}`)},
		{name: "recursion", dialects: "openai gemini", schema: object(linked)},
		{name: "maps and tuples", dialects: "gemini", schema: object(`{"anyOf":[` + aMap + `,` + pair + `]}`)},
		{name: "bounds", dialects: "openai gemini", schema: object(`{"type":"integer","minimum":9007199254740993}`)},
		{name: "a property named as a keyword", dialects: "openai anthropic gemini", schema: strings.ReplaceAll(object(text), `"x"`, `"$ref"`)},
		{"all required, in order", "openai", open + `}`, strings.Replace(open, `["a"]`, `["z","a"]`, 1) + `,"additionalProperties":false}`, "made required: z"},
		{"closed", "anthropic", open + `}`, open + `,"additionalProperties":false}`, ""},
		{"unknown keywords", "openai anthropic gemini", object(text, `,"$schema":"s","x-ui":1`), object(text), ""},
		{
			"a constraint is described", "anthropic", object(`{"type":"integer","description":"Age.","minimum":0}`),
			object(`{"type":"integer","description":"Age. (minimum: 0)"}`), "minimum at #/properties/x",
		},
		{"a note is described", "openai", object(`{"type":"string","format":"uri"}`), object(`{"type":"string","description":"(format: \"uri\")"}`), ""},
		{
			"lookahead", "anthropic", object(`{"type":"string","pattern":"(?=a)"}`),
			object(`{"type":"string","description":"(pattern: \"(?=a)\")"}`), "pattern",
		},
		{"const", "gemini", object(`{"const":1}`), object(`{"enum":[1]}`), ""},
		{"implied type", "openai anthropic", object(`{"enum":["a",1]}`), object(`{"enum":["a",1],"type":["string","number"]}`), ""},
		{"oneOf", "openai anthropic gemini", object(`{"oneOf":[` + text + `]}`), object(`{"anyOf":[` + text + `]}`), "sent as anyOf"},
		{"an old tuple", "gemini", object(`{"type":"array","items":[` + text + `],"additionalItems":false}`), object(pair), ""},
		{
			"allOf", "gemini", `{"allOf":[{"properties":{"b":{}},"required":["b"]},{"properties":{"a":{}},"required":["a","b"]}]}`,
			`{"properties":{"b":{},"a":{}},"required":["b","a"]}`, "",
		},
		{
			"definitions move, and unused ones go", "openai anthropic gemini",
			object(`{"$ref":"#/definitions/d"}`, `,"definitions":{"unused":{"not":{}},"d":`+text+`}`), object(refToDef, defs), "",
		},
		{
			"a reference with siblings", "openai anthropic gemini", object(`{"$ref":"#/$defs/d","description":"D"}`, defs),
			object(`{"description":"D","anyOf":[`+refToDef+`]}`, defs), "",
		},
		{"a reference at the root", "openai anthropic gemini", `{"$ref":"#/$defs/r","$defs":{"r":` + object(text) + `}}`, object(text), ""},
		{
			"an escaped reference", "gemini", object(`{"$ref":"#/$defs/a~1b%20c"}`, `,"$defs":{"a/b c":`+text+`}`),
			object(`{"$ref":"#/$defs/a_1b_20c"}`, `,"$defs":{"a_1b_20c":`+text+`}`), "",
		},
	} {
		for dialect := range strings.FieldsSeq(tt.dialects) {
			t.Run(tt.name+"/"+dialect, func(t *testing.T) {
				if tt.want == "" {
					tt.want = tt.schema
				}
				got, err := dialects[dialect](jsontext.Value(tt.schema))
				if err != nil || !got.Strict || string(got.Schema) != tt.want {
					t.Errorf("got  %s (strict %t, %v)\nwant %s", got.Schema, got.Strict, err, tt.want)
				}
				if warnings := strings.Join(got.Warnings, "\n"); !strings.Contains(warnings, tt.warning) || tt.warning == "" && warnings != "" {
					t.Errorf("got the warnings %q, want %q", warnings, tt.warning)
				}
			})
		}
	}
}

func nested(levels int) string {
	schema := text
	for range levels {
		schema = object(schema)
	}
	return schema
}

func TestWhatADialectCannotExpress(t *testing.T) {
	for _, tt := range []struct{ dialects, schema, cause string }{
		{"openai anthropic", object(aMap), "a map (at #/properties/x)"},
		{"openai anthropic", object(`true`), "a value of any type"},
		{"openai anthropic", object(`{"type":"array"}`), "an array of any type"},
		{"openai anthropic", object(pair), "a tuple"},
		{"openai anthropic", `{"type":"object","properties":{},"required":["y"]}`, `"y"`},
		{"anthropic", object(linked), "recursion"},
		{"openai gemini", object(`{"$ref":"#"}`), "recursion through required properties"},
		{"openai", object(text, `,"not":{}`), "not (at #)"},
		{"openai", text, "a root that is not an object"},
		{"openai", nested(11), "more than 10 levels"},
		{"openai", object(`{"enum":[` + strings.Repeat("1,", 1000) + `1]}`), "more than 1000 enum values"},
		{"openai anthropic gemini", nested(2000), "more than 100 levels"},
		{"openai anthropic gemini", object(`{"$ref":"other.json"}`), "not a pointer into this schema"},
		{"openai anthropic gemini", `{"$ref":"#"}`, "$ref"},
		{"openai anthropic gemini", `{"allOf":[{"$ref":"#"}],"type":"object"}`, "allOf"},
		{"openai anthropic gemini", `{"allOf":[{"type":"string"},{"type":"object"}]}`, "allOf"},
	} {
		for dialect := range strings.FieldsSeq(tt.dialects) {
			got, err := dialects[dialect](jsontext.Value(tt.schema))
			said := fmt.Sprint(err)
			if dialect == "openai" {
				if said = fmt.Sprint(got.Warnings); err != nil || got.Strict || string(got.Schema) != tt.schema {
					t.Errorf("%.80s must come back unchanged and not strict; got %v", tt.schema, err)
				}
			}
			if !strings.Contains(said, tt.cause) {
				t.Errorf("%s, %.80s: got %q, want %q", dialect, tt.schema, said, tt.cause)
			}
		}
	}
}

func TestAMalformedSchemaIsAnError(t *testing.T) {
	for _, schema := range []string{
		``, `{`, `[]`, object(`"string"`), object(`null`), object(refToDef), object(`{"anyOf":{}}`), `{"type":"object","properties":[]}`,
	} {
		for name, adapt := range dialects {
			if got, err := adapt(jsontext.Value(schema)); err == nil || !strings.Contains(err.Error(), "malformed") {
				t.Errorf("%s, %s: got %s, %v", name, schema, got.Schema, err)
			}
		}
	}
}

func TestWarningsAreBounded(t *testing.T) {
	got, err := Anthropic(jsontext.Value(object(`{"anyOf":[` + strings.Repeat(`{"type":"number","minimum":1},`, 99) + text + `]}`)))
	if err != nil || len(got.Warnings) != 21 {
		t.Errorf("got %d warnings, %v", len(got.Warnings), err)
	}
}
