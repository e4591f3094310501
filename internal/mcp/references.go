package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"agent-ls/internal/text"
)

// resolve finds what a $ref points to within root: by a JSON pointer, an anchor or an $id.
func resolve(root object, ref string) (target object, found bool) {
	document, fragment, _ := strings.Cut(ref, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	if document != "" {
		root, found = findSchema(root, 0, func(schema object) bool { return schema["$id"] == document || schema["$id"] == document+"#" })
		if !found {
			return nil, false
		}
	}
	if fragment != "" && fragment[0] != '/' {
		return findSchema(root, 0, func(schema object) bool { return schema["$anchor"] == fragment || schema["$id"] == "#"+fragment })
	}
	var at any = root
	for _, step := range strings.Split(fragment, "/")[1:] {
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		at = child(at, step)
	}
	target, found = at.(object)
	return target, found
}

func child(parent any, step string) any {
	switch parent := parent.(type) {
	case object:
		// Some generators rename the place of their definitions, and not the references to it.
		if other := map[string]string{"$defs": "definitions", "definitions": "$defs"}[step]; parent[step] == nil && other != "" {
			return parent[other]
		}
		return parent[step]
	case []any:
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(parent) {
			return parent[i]
		}
	}
	return nil
}

func findSchema(within any, depth int, wanted func(object) bool) (object, bool) {
	children, _ := within.([]any)
	if schema, isObject := within.(object); isObject {
		if wanted(schema) {
			return schema, true
		}
		for _, name := range slices.Sorted(maps.Keys(schema)) {
			children = append(children, schema[name])
		}
	}
	for i := 0; i < len(children) && depth < 2*maxSchemaDepth; i++ {
		if schema, found := findSchema(children[i], depth+1, wanted); found {
			return schema, true
		}
	}
	return nil, false
}

// withTarget returns a schema whose $ref is replaced by what it points to. The schema's own keywords win.
func withTarget(schema, target object) object {
	merged := maps.Clone(target)
	for key, value := range schema {
		if key != "$ref" {
			merged[key] = value
		}
	}
	own, _ := schema["properties"].(object)
	if inherited, ok := target["properties"].(object); ok && own != nil {
		all := maps.Clone(inherited)
		maps.Copy(all, own)
		merged["properties"] = all
	}
	if inherited, ok := target["required"].([]any); ok {
		required, _ := schema["required"].([]any)
		merged["required"] = slices.Concat(inherited, required)
	}
	return merged
}

// define gives a reference's target a name under $defs, and returns the reference to it. cleanDefinitions adds it there.
func (c *schemaCleaner) define(ref string) string {
	name, known := c.names[ref]
	if !known {
		name = cmp.Or(text.Cut(legalName(ref[strings.LastIndexAny(ref, "/#")+1:]), maxNameBytes), "root")
		for c.definitions[name] != nil {
			name = fmt.Sprint(name, "_", len(c.names))
		}
		c.names[ref], c.definitions[name] = name, object{}
		c.undefined = append(c.undefined, ref)
	}
	return "#/$defs/" + name
}

// cleanDefinitions fills in the definitions that were referred to, and those that they refer to in turn.
func (c *schemaCleaner) cleanDefinitions() {
	for i := 0; i < len(c.undefined); i++ {
		ref := c.undefined[i]
		target, _ := resolve(c.root, ref)
		c.open = []string{"#", ref}
		c.definitions[c.names[ref]] = c.clean(target, 1)
	}
}
