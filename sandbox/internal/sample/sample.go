// Package sample makes a JSON value that fits a JSON Schema.
//
// It follows types, enum and const, properties, items, local $refs, allOf, anyOf and oneOf, and the
// bounds, formats and patterns of numbers, strings and arrays. It does not read not, if, contains
// or the dependent keywords, and takes the branches of a oneOf to exclude each other.
package sample

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl/internal/jsonx"
)

const (
	// Past lushDepth, or inside a schema that refers to itself, a value has only what it must.
	lushDepth = 8
	maxDepth  = 64
	// maxWork bounds the schemas visited and the text made, so that minItems cannot fill the memory.
	maxWork = 200_000
)

var errTooLarge = errors.New("the smallest value that fits is too large, or has no end")

type schema struct {
	Ref   string           `json:"$ref"`
	Type  jsontext.Value   `json:"type"`
	Const jsontext.Value   `json:"const"`
	Enum  []jsontext.Value `json:"enum"`
	AllOf []jsontext.Value `json:"allOf"`
	AnyOf []jsontext.Value `json:"anyOf"`
	OneOf []jsontext.Value `json:"oneOf"`

	Properties    jsonx.Object   `json:"properties"`
	Required      []string       `json:"required"`
	Additional    jsontext.Value `json:"additionalProperties"`
	MinProperties int            `json:"minProperties"`
	MaxProperties *int           `json:"maxProperties"`

	Items       jsontext.Value   `json:"items"`
	PrefixItems []jsontext.Value `json:"prefixItems"`
	MinItems    int              `json:"minItems"`
	MaxItems    *int             `json:"maxItems"`
	UniqueItems bool             `json:"uniqueItems"`

	MinLength       int    `json:"minLength"`
	MaxLength       *int   `json:"maxLength"`
	Format          string `json:"format"`
	ContentEncoding string `json:"contentEncoding"`
	Pattern         string `json:"pattern"`

	Minimum          *float64       `json:"minimum"`
	Maximum          *float64       `json:"maximum"`
	ExclusiveMinimum jsontext.Value `json:"exclusiveMinimum"` // a number, or in draft 4 a boolean
	ExclusiveMaximum jsontext.Value `json:"exclusiveMaximum"`
	MultipleOf       float64        `json:"multipleOf"`
}

type maker struct {
	root   jsontext.Value
	random *rand.Rand
	work   int
	refs   []string // being followed
	// spread widens the choice of numbers while an array looks for an item that it does not have.
	spread int
}

// Of returns a value that fits the schema, with properties in the schema's order. The same seed
// gives the same value. A schema that names no type gets an object.
func Of(schema []byte, seed uint64) ([]byte, error) {
	m := &maker{root: schema, random: rand.New(rand.NewPCG(seed, seed))}
	return m.value(schema, 0)
}

func (m *maker) spend(work int) error {
	if work > maxWork-m.work {
		m.work = maxWork
		return errTooLarge
	}
	m.work += work
	return nil
}

func (m *maker) value(raw jsontext.Value, depth int) (jsontext.Value, error) {
	defer func(followed int) { m.refs = m.refs[:followed] }(len(m.refs))
	var s schema
	if err := m.merge(&s, raw, &depth); err != nil {
		return nil, err
	}
	switch {
	case len(s.Const) > 0:
		return s.Const, nil
	case len(s.Enum) > 0:
		return s.Enum[m.random.IntN(len(s.Enum))], nil
	}
	switch kind := s.kind(depth); kind {
	case "object":
		return m.object(&s, depth)
	case "array":
		return m.array(&s, depth)
	case "string":
		return m.text(&s)
	case "integer", "number":
		return m.number(&s, kind == "integer")
	case "boolean":
		return jsontext.Value(strconv.FormatBool(m.random.IntN(2) == 0)), nil
	case "null":
		return jsontext.Value("null"), nil
	default:
		return nil, fmt.Errorf("%.40q is not a type", kind)
	}
}

// merge reads raw over s, and with it the schemas that raw refers to or combines.
func (m *maker) merge(s *schema, raw jsontext.Value, depth *int) error {
	if err := m.spend(1 + len(raw)/256); err != nil || *depth > maxDepth || len(m.refs) > maxDepth {
		return errTooLarge
	}
	if raw.Kind() == 'f' {
		return errors.New("nothing fits a schema of false")
	}
	if raw.Kind() != '{' {
		return nil
	}
	properties, required := s.Properties, s.Required
	s.Ref, s.AllOf, s.AnyOf, s.OneOf, s.Properties, s.Required = "", nil, nil, nil, nil, nil
	if err := jsonx.Unmarshal(raw, s); err != nil {
		return errors.New("a keyword has a value of the wrong type")
	}
	for _, p := range s.Properties {
		if earlier := properties.Get(p.Name); earlier != nil {
			p.Value = jsontext.Value(`{"allOf":[` + string(earlier) + "," + string(p.Value) + "]}")
		}
		properties.Set(p.Name, p.Value)
	}
	s.Properties, s.Required = properties, append(required, s.Required...)
	parts := s.AllOf
	if s.Ref != "" {
		if slices.Contains(m.refs, s.Ref) {
			*depth = max(*depth, lushDepth)
		}
		target, err := m.resolve(s.Ref)
		if err != nil {
			return err
		}
		parts, m.refs = append(parts, target), append(m.refs, s.Ref)
	}
	for _, branches := range [...][]jsontext.Value{s.AnyOf, s.OneOf} {
		if len(branches) > 0 {
			parts = append(parts, m.branch(branches, *depth))
		}
	}
	for _, part := range parts {
		if err := m.merge(s, part, depth); err != nil {
			return err
		}
	}
	return nil
}

// branch prefers a value to null, and when it is time to stop, a branch that refers to nothing.
func (m *maker) branch(branches []jsontext.Value, depth int) jsontext.Value {
	first := m.random.IntN(len(branches))
	for i := range branches {
		branch := branches[(first+i)%len(branches)]
		var s schema
		isNull := jsonx.Unmarshal(branch, &s) == nil && string(s.Type) == `"null"`
		if depth < lushDepth && !isNull || depth >= lushDepth && !strings.Contains(string(branch), `"$ref"`) {
			return branch
		}
	}
	return branches[first]
}

func (m *maker) resolve(ref string) (jsontext.Value, error) {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	target := m.root
	for name := range jsontext.Pointer(pointer).Tokens() {
		var object jsonx.Object
		var list []jsontext.Value
		if i, err := strconv.Atoi(name); err == nil && jsonx.Unmarshal(target, &list) == nil && i >= 0 && i < len(list) {
			target = list[i]
			continue
		}
		_ = jsonx.Unmarshal(target, &object) // anything else has no members
		target = object.Get(name)
	}
	if !local || err != nil || target == nil {
		return nil, fmt.Errorf("the $ref %.100q points to nothing in the schema", ref)
	}
	return target, m.spend(len(m.root) / 256)
}

func (s *schema) kind(depth int) string {
	kinds := []string{""}
	if s.Type.Kind() == '[' {
		_ = jsonx.Unmarshal(s.Type, &kinds) // anything else leaves no type
	} else {
		_ = jsonx.Unmarshal(s.Type, &kinds[0])
	}
	if slices.Contains(kinds, "null") && (len(kinds) == 1 || depth >= lushDepth) {
		return "null"
	}
	switch kind := cmp.Or(slices.DeleteFunc(kinds, func(kind string) bool { return kind == "null" })...); {
	case kind != "":
		return kind
	case len(s.Items) > 0 || len(s.PrefixItems) > 0:
		return "array"
	case depth == 0 || len(s.Properties) > 0 || len(s.Required) > 0:
		return "object"
	default:
		return "string"
	}
}

func (m *maker) object(s *schema, depth int) (jsontext.Value, error) {
	members := s.Properties
	for _, name := range s.Required {
		if members.Get(name) == nil {
			members = append(members, jsonx.Member{Name: name, Value: s.Additional})
		}
	}
	if err := m.spend(max(s.MinProperties, 0)); err != nil {
		return nil, err
	}
	for len(members) < s.MinProperties {
		members = append(members, jsonx.Member{Name: "key" + strconv.Itoa(len(members)+1), Value: s.Additional})
	}
	optional := len(members) // how many may still be added
	if s.MaxProperties != nil || depth >= lushDepth {
		optional = s.MinProperties - len(s.Required)
	}
	object := jsonx.Object{}
	for _, member := range members {
		if !slices.Contains(s.Required, member.Name) {
			if optional <= 0 || member.Value.Kind() == 'f' {
				continue
			}
			optional--
		}
		value, err := m.value(member.Value, depth+1)
		if err != nil {
			return nil, err
		}
		object = append(object, jsonx.Member{Name: member.Name, Value: value})
	}
	return jsonx.Marshal(object)
}

func (m *maker) array(s *schema, depth int) (jsontext.Value, error) {
	if s.Items.Kind() == '[' { // a tuple before draft 2020-12
		_ = jsonx.Unmarshal(s.Items, &s.PrefixItems) // any array fits
		s.Items = nil
	}
	count := 0
	if depth < lushDepth && s.Items.Kind() != 'f' {
		count = 1 + m.random.IntN(2)
	}
	if len(s.PrefixItems) > 0 {
		count = len(s.PrefixItems)
	}
	count = min(max(count, s.MinItems), *cmp.Or(s.MaxItems, new(maxWork)))
	defer func(spread int) { m.spread = spread }(m.spread)
	items, seen := []jsontext.Value{}, map[string]bool{}
	for len(items) < count {
		itemSchema := s.Items
		if len(items) < len(s.PrefixItems) {
			itemSchema = s.PrefixItems[len(items)]
		}
		item, err := m.value(itemSchema, depth+1)
		switch {
		case err != nil:
			return nil, err
		case !s.UniqueItems || !seen[string(item)]:
			items, seen[string(item)] = append(items, item), true
		case len(items) >= s.MinItems:
			count = len(items)
		default:
			m.spread++
		}
	}
	return jsonx.Marshal(items)
}
