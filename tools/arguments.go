package tools

// Models get types wrong in harmless ways: "3" for 3, "True" for true, an object for a list of one, or JSON inside
// a string. Decoding accepts those. It reports every real fault at once, so that one retry can fix them all.

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

const (
	maxArgumentBytes = 32 << 20
	maxListItems     = 10_000
	maxFaults        = 100
)

// The codes of an ArgumentError.
const (
	faultRequired = "REQUIRED"
	faultType     = "INVALID_TYPE"
	faultValue    = "INVALID_VALUE"
	faultRange    = "INVALID_RANGE"
)

// faults is everything that is wrong with the arguments of one call.
type faults []agentproto.ArgumentError

func (f faults) Error() string {
	var messages []string
	for _, fault := range f {
		messages = append(messages, fault.Message)
	}
	return "Invalid arguments: " + strings.Join(messages, "; ")
}

// add words a fault as the parameter's name followed by the format.
func (f *faults) add(parameter, code, format string, values ...any) {
	if len(*f) < maxFaults {
		message := oneLine(parameter + " " + fmt.Sprintf(format, values...))
		*f = append(*f, agentproto.ArgumentError{Parameter: parameter, Code: code, Message: message})
	}
}

func fault(parameter, code, format string, values ...any) error {
	var f faults
	f.add(parameter, code, format, values...)
	return f
}

// members are the values of a JSON object, not yet decoded.
type members = map[string]json.RawMessage

// parseObject splits the arguments of a call into their members. Nothing, null and [] all mean no arguments.
func parseObject(arguments string) (members, error) {
	if len(arguments) > maxArgumentBytes {
		return nil, fault("arguments", faultRange, "have more than the limit of %s", formatSize(maxArgumentBytes))
	}
	value := json.RawMessage(strings.TrimSpace(arguments))
	if len(value) == 0 || string(value) == "null" || string(value) == "[]" {
		return members{}, nil
	}
	if err := json.CheckSize(value); err != nil {
		return nil, fault("arguments", faultRange, "%v", err)
	}
	if object, isObject := asObject(value); isObject {
		return object, nil
	}
	if err := json.Unmarshal(value, new(json.RawMessage)); err != nil {
		return nil, fault("arguments", faultType, "are not valid JSON (%v); send one whole object", err)
	}
	return nil, fault("arguments", faultType, "must be an object, not %s", describe(value))
}

// unquoted returns the array or object that a JSON string holds, and any other value as it is.
func unquoted(value json.RawMessage) json.RawMessage {
	if inner, isString := asString(value); isString && json.CheckSize([]byte(inner)) == nil && json.Valid([]byte(inner)) {
		return json.RawMessage(inner)
	}
	return value
}

func asString(value json.RawMessage) (s string, ok bool) {
	ok = value.Kind() == '"' && json.Unmarshal(value, &s) == nil
	return s, ok
}

func asObject(value json.RawMessage) (object members, ok bool) {
	value = unquoted(value)
	ok = value.Kind() == '{' && json.Unmarshal(value, &object) == nil
	return object, ok
}

// asWord returns a string, a number or a boolean as trimmed, lower-case text.
func asWord(value json.RawMessage) string {
	word, isString := asString(value)
	if !isString {
		word = string(value)
	}
	return strings.ToLower(strings.TrimSpace(word))
}

// decodeStruct fills an arguments struct from an object. prefix is the object's place in the call, such as "edits[0].".
func (f *faults) decodeStruct(into reflect.Value, schema *jsonschema.Schema, object members, prefix string) {
	for i, name := range schema.PropertyOrder {
		property, field, value := schema.Properties[name], into.Type().Field(i), object[name]
		isBlank := field.Tag.Get("blank") != "ok" && value.Kind() == '"' && asWord(value) == ""
		switch {
		case value != nil && value.Kind() != 'n' && !isBlank:
			f.decodeValue(into.Field(i), field, property, value, prefix+name)
		case slices.Contains(schema.Required, name):
			f.add(prefix+name, faultRequired, "is required")
		case property.Default != nil:
			f.decodeValue(into.Field(i), field, property, json.RawMessage(property.Default), prefix+name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if schema.Properties[name] == nil {
			f.add(prefix+text.Cut(name, 100), faultValue, "is not an argument, so leave it out (the known ones are %s)", strings.Join(schema.PropertyOrder, ", "))
		}
	}
}

func (f *faults) decodeValue(into reflect.Value, field reflect.StructField, schema *jsonschema.Schema, value json.RawMessage, name string) {
	switch into.Kind() {
	case reflect.Int:
		into.SetInt(f.decodeInteger(schema, value, name))
	case reflect.Slice:
		f.decodeList(into, schema.Items, unquoted(value), name)
	case reflect.Bool:
		word := asWord(value)
		if word != "true" && word != "false" {
			f.add(name, faultType, "must be a boolean, not %s", describe(value))
		}
		into.SetBool(word == "true")
	default:
		into.SetString(f.decodeString(enumOf(field), value, name))
	}
}

func (f *faults) decodeString(enum []string, value json.RawMessage, name string) string {
	s, isString := asString(value)
	switch {
	case !isString:
		f.add(name, faultType, "must be a string, not %s", describe(value))
	case len(enum) == 0:
		return s
	case slices.Contains(enum, asWord(value)):
		return asWord(value)
	default:
		f.add(name, faultValue, "must be one of %s, not %s", strings.Join(enum, ", "), describe(value))
	}
	return ""
}

func (f *faults) decodeInteger(schema *jsonschema.Schema, value json.RawMessage, name string) int64 {
	number, err := strconv.ParseFloat(asWord(value), 64)
	switch {
	case err != nil, number != math.Trunc(number), math.IsInf(number, 0):
		f.add(name, faultType, "must be an integer, not %s", describe(value))
	case schema.Maximum != nil && (number < *schema.Minimum || number > *schema.Maximum):
		f.add(name, faultRange, "must be between %.0f and %.0f, not %s", *schema.Minimum, *schema.Maximum, describe(value))
	case number < *schema.Minimum:
		f.add(name, faultRange, "must be at least %.0f, not %s", *schema.Minimum, describe(value))
	default:
		return int64(min(number, math.MaxInt32))
	}
	return 0
}

// decodeList fills a slice of structs.
func (f *faults) decodeList(into reflect.Value, itemSchema *jsonschema.Schema, value json.RawMessage, name string) {
	var items []json.RawMessage
	if value.Kind() == '{' {
		items = append(items, value)
	} else if value.Kind() != '[' || json.Unmarshal(value, &items) != nil {
		f.add(name, faultType, "must be an array, not %s", describe(value))
		return
	}
	switch {
	case len(items) == 0:
		f.add(name, faultValue, "must have at least one item")
	case len(items) > maxListItems:
		f.add(name, faultRange, "has more than the limit of %d items", maxListItems)
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		itemName := fmt.Sprintf("%s[%d]", name, i)
		if object, isObject := asObject(item); isObject {
			f.decodeStruct(into.Index(i), itemSchema, object, itemName+".")
		} else {
			f.add(itemName, faultType, "must be an object, not %s", describe(item))
		}
	}
}

// describe names a wrong value in a fault's message.
func describe(value json.RawMessage) string {
	switch value.Kind() {
	case '"':
		s, _ := asString(value)
		return strconv.Quote(text.Cut(s, 40))
	case '[':
		return "an array"
	case '{':
		return "an object"
	}
	return text.Cut(string(value), 40)
}
