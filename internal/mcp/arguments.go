package mcp

import (
	"math"
	"slices"
	"strings"

	"agent-ls/internal/json"
)

// maxBranches bounds the alternatives that are looked at for one value.
const maxBranches = 200

// Convert corrects the arguments that have the wrong type in a harmless way, as the tool's schema says: "3" for 3,
// "False" for false, JSON inside a string, or 3 for "3". A value that the schema allows as it is never changes.
func (t Tool) Convert(arguments map[string]json.RawMessage) json.RawMessage {
	return convert(encode(arguments), t.input, []any{t.input}, 0)
}

// convert corrects a value that one of schemas should describe. root is what their references point into.
func convert(value json.RawMessage, root object, schemas []any, depth int) json.RawMessage {
	branches := branchesOf(root, schemas)
	if len(branches) == 0 || depth > maxSchemaDepth {
		return value
	}
	value = asOneOf(value, typesOf(branches))
	switch value.Kind() {
	case '{':
		all := membersOf(value)
		for name, member := range all {
			all[name] = convert(member, root, memberSchemas(branches, name), depth+1)
		}
		return encode(all)
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items) // It is valid JSON.
		for i, item := range items {
			items[i] = convert(item, root, itemSchemas(branches, i), depth+1)
		}
		return encode(items)
	}
	return value
}

// branchesOf returns the schemas, with all that they refer to or combine.
func branchesOf(root object, schemas []any) (branches []object) {
	var followed []string
	for i := 0; i < len(schemas) && i < maxBranches; i++ {
		schema, isObject := schemas[i].(object)
		if !isObject {
			continue
		}
		branches = append(branches, schema)
		if ref, ok := schema["$ref"].(string); ok && !slices.Contains(followed, ref) {
			target, _ := resolve(root, ref)
			followed, schemas = append(followed, ref), append(schemas, target)
		}
		for _, key := range []string{"allOf", "anyOf", "oneOf"} {
			list, _ := schema[key].([]any)
			schemas = append(schemas, list...)
		}
	}
	return branches
}

// typesOf lists the types that any branch allows. It returns nil if one of them allows every type.
func typesOf(branches []object) (types []string) {
	for _, schema := range branches {
		own := stringsOf(schema["type"], func(string) bool { return true })
		choices, _ := schema["enum"].([]any)
		if constant, ok := schema["const"]; ok {
			choices = []any{constant}
		}
		for _, choice := range choices {
			own = append(own, typeOf(encode(choice)))
		}
		for keyword, implied := range map[string]string{"properties": "object", "items": "array"} {
			if schema["type"] == nil && schema[keyword] != nil {
				own = append(own, implied)
			}
		}
		saysMore := func(keyword string) bool { return schema[keyword] != nil }
		if own == nil && !slices.ContainsFunc([]string{"$ref", "allOf", "anyOf", "oneOf", "not", "required"}, saysMore) {
			return nil
		}
		types = append(types, own...)
	}
	return types
}

func typeOf(value json.RawMessage) string {
	var number float64
	if value.Kind() == '0' && json.Unmarshal(value, &number) == nil && number == math.Trunc(number) {
		return "integer"
	}
	return map[byte]string{'"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null", '[': "array", '{': "object"}[byte(value.Kind())]
}

// asOneOf returns a value in one of the types, or as it is if it has no such reading.
func asOneOf(value json.RawMessage, types []string) json.RawMessage {
	isAllowed := func(value json.RawMessage) bool {
		own := typeOf(value)
		return slices.Contains(types, own) || own == "integer" && slices.Contains(types, "number")
	}
	reading := value
	switch kind := value.Kind(); {
	case isAllowed(value):
	case kind == '"':
		word := strings.TrimSpace(asText(value))
		if lower := strings.ToLower(word); lower == "true" || lower == "false" {
			word = lower
		}
		reading = json.RawMessage(word)
	case kind == '0' || kind == 't' || kind == 'f':
		reading = encode(string(value))
	}
	if json.CheckSize(reading) == nil && json.Valid(reading) && isAllowed(reading) {
		return reading
	}
	return value
}

func memberSchemas(branches []object, name string) (schemas []any) {
	for _, schema := range branches {
		properties, _ := schema["properties"].(object)
		if property := properties[name]; property != nil {
			schemas = append(schemas, property)
		} else if extra, ok := schema["additionalProperties"].(object); ok && schema["patternProperties"] == nil {
			schemas = append(schemas, extra)
		}
	}
	return schemas
}

func itemSchemas(branches []object, index int) (schemas []any) {
	for _, schema := range branches {
		tuple, isTuple := schema["prefixItems"].([]any)
		if !isTuple {
			tuple, _ = schema["items"].([]any) // as in the drafts before 2020
		}
		if index < len(tuple) {
			schemas = append(schemas, tuple[index])
		} else if items, ok := schema["items"].(object); ok {
			schemas = append(schemas, items)
		}
	}
	return schemas
}
