package config

import (
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

// A Pattern is a model name, in which one * may stand for any text.
type Pattern string

// Match reports whether name fits p, and what the * stood for.
func (p Pattern) Match(name string) (wild string, ok bool) {
	prefix, suffix, found := strings.Cut(string(p), "*")
	if !found {
		return "", name == string(p)
	}
	rest, hasPrefix := strings.CutPrefix(name, prefix)
	wild, hasSuffix := strings.CutSuffix(rest, suffix)
	return wild, hasPrefix && hasSuffix && wild != ""
}

// Wildcards counts the * in p.
func (p Pattern) Wildcards() int { return strings.Count(string(p), "*") }

// Fill returns p with wild in place of its *.
func (p Pattern) Fill(wild string) string { return strings.Replace(string(p), "*", wild, 1) }

// A Chain lists an alias's targets as PROVIDER/MODEL, the primary first.
type Chain []Pattern

// UnmarshalYAML implements [yaml.NodeUnmarshaler]. One target needs no list around it.
func (c *Chain) UnmarshalYAML(node ast.Node) error {
	if single, ok := node.(*ast.StringNode); ok {
		*c = Chain{Pattern(single.Value)}
		return nil
	}
	if yaml.NodeToValue(node, (*[]Pattern)(c)) != nil {
		return faultAt(node, "it must be PROVIDER/MODEL, or a list of those")
	}
	return nil
}
