package schemacheck

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// modernize rewrites a schema of any draft as 2020-12, of which the validator knows one spelling.
// Keywords beside a $ref then count, as they do for the providers. It also refuses the faults that
// the validator would meet only with an answer in hand.
func modernize(root map[string]any) error {
	if draft, _ := root["$schema"].(string); strings.Contains(draft, "draft-03") {
		return errors.New("draft 3 is not supported: use draft 4 or later")
	}
	if err := walk(root, modernizeNode); err != nil {
		return err
	}
	loops := loopFinder{root: root, state: map[string]visit{}}
	return walk(root, loops.check)
}

var (
	holdsSchemas = []string{
		"items", "prefixItems", "contains", "unevaluatedItems", "additionalProperties", "propertyNames",
		"unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	}
	holdsNamedSchemas = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
	typeNames         = []string{"null", "boolean", "string", "number", "integer", "array", "object"}
)

func walk(node map[string]any, visit func(map[string]any) error) error {
	if err := visit(node); err != nil {
		return err
	}
	for _, child := range children(node, holdsSchemas, holdsNamedSchemas) {
		if err := walk(child, visit); err != nil {
			return err
		}
	}
	return nil
}

func children(node map[string]any, direct, named []string) []map[string]any {
	var values []any
	for _, keyword := range direct {
		values = append(values, asList(node[keyword])...)
	}
	for _, keyword := range named {
		byName, _ := node[keyword].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			values = append(values, byName[name])
		}
	}
	var schemas []map[string]any
	for _, value := range values {
		if schema, ok := value.(map[string]any); ok {
			schemas = append(schemas, schema)
		}
	}
	return schemas
}

func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func modernizeNode(node map[string]any) error {
	delete(node, "$schema")
	for _, name := range asList(node["type"]) {
		if text, _ := name.(string); !slices.Contains(typeNames, text) {
			return fmt.Errorf("the type %q is not one of %s", fmt.Sprint(name), strings.Join(typeNames, ", "))
		}
	}
	if _, isTuple := node["items"].([]any); isTuple {
		move(node, "items", "prefixItems")
		move(node, "additionalItems", "items")
	}
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if exclusive, isDraft4 := node[flag].(bool); isDraft4 {
			if delete(node, flag); exclusive {
				move(node, bound, flag)
			}
		}
	}
	if id, _ := node["$id"].(string); strings.HasPrefix(id, "#") {
		if delete(node, "$id"); len(id) > 1 && id[1] != '/' {
			node["$anchor"] = id[1:]
		}
	} else if parsed, err := url.Parse(id); err == nil && !parsed.IsAbs() {
		delete(node, "$id") // a bare name, which has no base to be resolved against
	}
	if node["$recursiveRef"] != nil {
		move(node, "$recursiveRef", "$ref")
	}
	splitDependencies(node)
	return nil
}

func move(node map[string]any, from, to string) {
	if value, ok := node[from]; ok {
		node[to] = value
		delete(node, from)
	}
}

func splitDependencies(node map[string]any) {
	dependencies, _ := node["dependencies"].(map[string]any)
	delete(node, "dependencies")
	for name, dependency := range dependencies {
		keyword := "dependentSchemas"
		if _, isNames := dependency.([]any); isNames {
			keyword = "dependentRequired"
		}
		group, ok := node[keyword].(map[string]any)
		if !ok {
			group = map[string]any{}
			node[keyword] = group
		}
		group[name] = dependency
	}
}
