package mcp

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-ls/internal/json"
)

const (
	maxSchemaBytes = 64 << 10
	maxSchemaDepth = 32
	// maxInlinedBytes bounds what replacing references may add to a schema, and maxInlined how many are replaced.
	maxInlinedBytes = 8 << 10
	maxInlined      = 500
)

type object = map[string]any

// portableSchema rewrites a tool's schema into the part of JSON Schema that every provider takes, as
// one refused schema fails the whole request. It may become looser: the server checks the arguments.
func portableSchema(input any) (json.RawMessage, error) {
	root, ok := input.(object)
	if !ok && input != nil {
		return nil, errors.New("its schema is not a JSON object")
	}
	// Several model servers ignore $ref, so references are replaced by their targets unless that makes a schema much larger.
	referring, err := cleanSchema(root, 0)
	if inlined, errInlined := cleanSchema(root, maxInlined); errInlined == nil && (err != nil || len(inlined) <= len(referring)+maxInlinedBytes) {
		return inlined, nil
	}
	return referring, err
}

// cleanSchema replaces up to so many references by their targets. The others come to point into $defs.
func cleanSchema(root object, toInline int) (json.RawMessage, error) {
	c := &schemaCleaner{root: root, toInline: toInline, open: []string{"#"}, names: map[string]string{}, definitions: object{}}
	clean := c.clean(root, 0)
	c.cleanDefinitions()
	definitions := c.definitions

	// At the top, providers take a plain object: no alternatives, and no reference.
	top := topLevel{properties: object{}, definitions: definitions, merged: map[string]bool{}}
	if err := top.merge(clean, true); err != nil {
		return nil, err
	}
	for name := range top.properties {
		if name != "" && len(name) <= maxNameBytes && legalName(name) == strings.ReplaceAll(name, ".", "_") {
			continue
		}
		if slices.Contains(top.required, name) {
			return nil, fmt.Errorf("providers refuse the name of its parameter %.80q", name)
		}
		delete(top.properties, name)
	}
	schema := object{"type": "object", "properties": top.properties}
	slices.Sort(top.required)
	if len(top.required) > 0 {
		schema["required"] = slices.Compact(top.required)
	}
	if len(definitions) > 0 {
		schema["$defs"] = definitions
	}
	if extra, ok := clean["additionalProperties"]; ok {
		schema["additionalProperties"] = extra
	}
	encoded, err := json.Marshal(schema)
	if len(encoded) > maxSchemaBytes {
		return nil, fmt.Errorf("its schema has %d bytes, over the limit of %d", len(encoded), maxSchemaBytes)
	}
	return encoded, err
}

// topLevel flattens the references and alternatives at the top of a schema into one list of parameters.
type topLevel struct {
	properties, definitions object
	required                []string
	merged                  map[string]bool // the references already followed, as they may form a cycle
}

// merge adds a cleaned schema's parameters. always is false for one alternative among several, whose parameters
// become optional.
func (t *topLevel) merge(schema object, always bool) error {
	types, _ := schema["type"].([]string)
	allowsObject := schema["type"] == nil || schema["type"] == "object" || slices.Contains(types, "object")
	if always && !allowsObject {
		return errors.New("its arguments are not an object")
	}
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		if known, ok := t.properties[name]; ok && fmt.Sprint(known) != fmt.Sprint(property) {
			property = object{"anyOf": []any{known, property}}
		}
		t.properties[name] = property
	}
	if required, _ := schema["required"].([]string); always {
		t.required = append(t.required, required...)
	}
	var errs []error
	if ref, ok := schema["$ref"].(string); ok && !t.merged[ref] {
		t.merged[ref] = true
		target, _ := t.definitions[strings.TrimPrefix(ref, "#/$defs/")].(object)
		errs = append(errs, t.merge(target, always))
	}
	for _, key := range []string{"allOf", "anyOf"} {
		branches, _ := schema[key].([]any)
		for _, branch := range branches {
			errs = append(errs, t.merge(branch.(object), always && key == "allOf"))
		}
	}
	return errors.Join(errs...)
}

type schemaCleaner struct {
	root object
	// toInline is how many more references may be replaced by their targets.
	toInline int
	// open lists the references whose targets are being cleaned. One of them cannot be replaced within itself.
	open []string
	// definitions becomes $defs. names has the name there of each reference, and undefined those that have yet to be cleaned.
	definitions object
	names       map[string]string
	undefined   []string
}

// clean copies a schema with only the keywords that every provider takes, and only if their values are well formed.
func (c *schemaCleaner) clean(input any, depth int) object {
	in, _ := input.(object)
	out := object{}
	if depth > maxSchemaDepth {
		return out
	}
	if ref, isRef := in["$ref"].(string); isRef {
		switch target, found := resolve(c.root, ref); {
		case !found:
		case c.toInline == 0 || depth > maxSchemaDepth/2 || slices.Contains(c.open, ref):
			out["$ref"] = c.define(ref)
		default:
			c.toInline--
			c.open = append(c.open, ref)
			defer func() { c.open = c.open[:len(c.open)-1] }()
			return c.clean(withTarget(in, target), depth)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(in)) {
		value := in[key]
		list, _ := value.([]any)
		switch key {
		case "description", "title", "format":
			if text, ok := value.(string); ok {
				out[key] = text
			}
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
			if _, ok := value.(float64); ok {
				out[key] = value
			}
		case "minLength", "maxLength", "minItems", "maxItems":
			if n, ok := value.(float64); ok && n >= 0 && n == float64(int32(n)) {
				out[key] = int32(n)
			}
		case "default", "const":
			out[key] = value
		case "enum":
			if len(list) > 0 {
				out[key] = list
			}
		case "properties":
			properties, _ := value.(object)
			out[key] = c.cleanEach(properties, depth)
		case "items", "additionalProperties":
			if _, ok := value.(object); ok {
				out[key] = c.clean(value, depth+1)
			} else if allowed, ok := value.(bool); ok && key != "items" && in["patternProperties"] == nil {
				out[key] = allowed
			}
		case "allOf", "anyOf", "oneOf":
			key = strings.Replace(key, "one", "any", 1) // Without their dropped keywords, several alternatives may match.
			for _, branch := range list {
				branches, _ := out[key].([]any)
				out[key] = append(branches, c.clean(branch, depth+1))
			}
		}
	}
	completeSchema(in, out)
	return out
}

func (c *schemaCleaner) cleanEach(schemas object, depth int) object {
	out := object{}
	for _, name := range slices.Sorted(maps.Keys(schemas)) { // in order, so that definitions get the same names each time
		out[name] = c.clean(schemas[name], depth+1)
	}
	return out
}

// completeSchema sets the keywords that depend on others.
func completeSchema(in, out object) {
	types := stringsOf(in["type"], func(name string) bool {
		return slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, name)
	})
	if len(types) == 1 {
		out["type"] = types[0]
	} else if len(types) > 1 {
		out["type"] = types
	}
	if slices.Contains(types, "array") && out["items"] == nil {
		out["items"] = object{}
	}
	if slices.Contains(types, "object") && out["properties"] == nil {
		out["properties"] = object{}
	}
	properties, _ := out["properties"].(object)
	if required := stringsOf(in["required"], func(name string) bool { return properties[name] != nil }); len(required) > 0 {
		out["required"] = required
	}
	// Providers differ in the regular expressions that they accept, so a pattern moves into the description.
	if pattern, ok := in["pattern"].(string); ok {
		description, _ := out["description"].(string)
		out["description"] = strings.TrimSpace(description + " (Must match " + pattern + ")")
	}
}

// stringsOf returns the distinct wanted strings of a value that is one string or a list.
func stringsOf(value any, wanted func(string) bool) []string {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	var found []string
	for _, item := range list {
		if s, ok := item.(string); ok && wanted(s) && !slices.Contains(found, s) {
			found = append(found, s)
		}
	}
	return found
}
