package schemadialect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl/internal/schemacheck"
)

// A dice draws schemas and values from so small a vocabulary that they often fit each other.
type dice struct{ *rand.Rand }

func (d dice) pick(options ...string) string { return options[d.IntN(len(options))] }

func (d dice) schema(depth int, ref string) string {
	leaf := d.pick(text, ref, ref, `{"type":"integer"}`, `{"type":["integer","null"]}`, `{"enum":["s",1]}`, `{"const":1}`, `{"type":"integer","minimum":2}`, `{}`)
	if depth == 0 {
		return leaf
	}
	a, b := d.schema(depth-1, ref), d.schema(depth-1, ref)
	required := d.pick(``, `,"required":["a"]`, `,"required":["a","b"]`)
	others := d.pick(``, ``, `,"additionalProperties":false`, `,"additionalProperties":`+text)
	beside := d.pick(``, ``, `"type":"object",`, `"description":"d",`, `"required":["a"],`, `"additionalProperties":false,`, `"properties":{"b":`+text+`},`)
	return d.pick(leaf,
		fmt.Sprintf(`{"type":"object","properties":{"a":%s,"b":%s}%s%s}`, a, b, required, others),
		fmt.Sprintf(`{"properties":{%q:%s}%s}`, d.pick("a", "b"), a, others),
		fmt.Sprintf(`{"type":"array","items":%s}`, d.pick(a, a, "["+a+"]")),
		fmt.Sprintf(`{%s%q:[%s,%s]}`, beside, d.pick("anyOf", "allOf", "oneOf"), a, b),
		fmt.Sprintf(`{%s"allOf":[%s]}`, beside, a),
		"{"+beside+ref[1:],
	)
}

func (d dice) value(depth int) string {
	leaf := d.pick(`"s"`, `"t"`, `1`, `2`, `null`, `[]`, `{}`)
	if depth == 0 {
		return leaf
	}
	a, b := d.value(depth-1), d.value(depth-1)
	return d.pick(leaf, leaf, `[`+a+`]`, `{"a":`+a+`}`, `{"b":`+b+`}`, `{"a":`+a+`,"b":`+b+`}`)
}

func TestWhatFitsTheAdaptedSchemaFitsTheOriginal(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 2))}
	rounds, compared := 600, 0
	if testing.Short() {
		rounds = 60
	}
	loosened := func(warning string) bool { return !strings.Contains(warning, "made required") }
	for range rounds {
		schema := object(d.schema(2, refToDef), `,"$defs":{"d":`+d.schema(1, `{"type":"null"}`)+`}`)
		original, err := schemacheck.Compile(schema)
		if err != nil {
			t.Fatalf("%s: %v", schema, err)
		}
		for _, name := range []string{"openai", "anthropic", "gemini"} {
			result, err := dialects[name](jsontext.Value(schema))
			if err != nil || !result.Strict || slices.ContainsFunc(result.Warnings, loosened) {
				continue
			}
			if again, err := dialects[name](result.Schema); err != nil || string(again.Schema) != string(result.Schema) {
				t.Errorf("%s changes its own\n%s into\n%s (%v)", name, result.Schema, again.Schema, err)
			}
			adapted, err := schemacheck.Compile(result.Schema)
			if err != nil {
				t.Fatalf("%s made %s of %s: %v", name, result.Schema, schema, err)
			}
			for range 40 {
				if answer := `{"x":` + d.value(2) + `}`; adapted.Validate(answer) == nil {
					if compared++; original.Validate(answer) != nil {
						t.Fatalf("%s: %s fits\n%s but not\n%s", name, answer, result.Schema, schema)
					}
				}
			}
		}
	}
	if compared < rounds {
		t.Errorf("only %d answers were compared", compared)
	}
}
