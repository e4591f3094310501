package tools

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/jsonshape"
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

// args holds validated arguments. One that is absent and has no fallback reads as its zero value.
type args map[string]any

func (a args) str(name string) string  { s, _ := a[name].(string); return s }
func (a args) num(name string) int     { n, _ := a[name].(int); return n }
func (a args) flag(name string) bool   { b, _ := a[name].(bool); return b }
func (a args) list(name string) []args { l, _ := a[name].([]args); return l }

// faults is every fault of one call.
type faults []agentproto.ArgumentError

func (f faults) Error() string {
	var messages []string
	for _, fault := range f {
		messages = append(messages, fault.Message)
	}
	return "Invalid arguments: " + strings.Join(messages, "; ")
}

func (f *faults) add(parameter, code, format string, values ...any) {
	if len(*f) < maxFaults {
		*f = append(*f, agentproto.ArgumentError{Parameter: parameter, Code: code, Message: oneLine(parameter + " " + fmt.Sprintf(format, values...))})
	}
}

func fault(parameter, code, format string, values ...any) error {
	var f faults
	f.add(parameter, code, format, values...)
	return f
}

func asFaults(err error) (faults, bool) { return errors.AsType[faults](err) }

func parseArguments(t *Tool, arguments string) (args, error) {
	if len(arguments) > maxArgumentBytes {
		return nil, fault("arguments", faultRange, "have more than the limit of %s", formatSize(maxArgumentBytes))
	}
	value, err := decodeJSON(arguments)
	if tooLarge, ok := errors.AsType[shapeError](err); ok {
		return nil, fault("arguments", faultRange, "%v", tooLarge)
	} else if err != nil {
		return nil, fault("arguments", faultType, "are not valid JSON (%v); send one whole object", err)
	}
	object, isObject := unwrapped(value).(map[string]any)
	if list, isList := value.([]any); !isObject && value != nil && (!isList || len(list) > 0) {
		return nil, fault("arguments", faultType, "must be an object, not %s", describe(value))
	}
	if t.schema != nil {
		return object, nil
	}
	var found faults
	parsed := checkObject(t.params, object, "", &found)
	if found != nil {
		return nil, found
	}
	return parsed, nil
}

type shapeError struct{ error }

func decodeJSON(s string) (value any, err error) {
	if strings.TrimSpace(s) == "" {
		return nil, nil
	}
	if err := jsonshape.Check([]byte(s)); err != nil {
		return nil, shapeError{err}
	}
	err = json.Unmarshal([]byte(s), &value)
	return value, err
}

// unwrapped reads an array or object that was sent as a JSON string.
func unwrapped(value any) any {
	if s, ok := value.(string); ok {
		if inner, err := decodeJSON(s); err == nil && inner != nil {
			return inner
		}
	}
	return value
}

func checkObject(params []param, object map[string]any, prefix string, found *faults) args {
	parsed := args{}
	var known []string
	for _, p := range params {
		known = append(known, p.name)
		value := object[p.name]
		s, isString := value.(string)
		switch blank := isString && strings.TrimSpace(s) == ""; {
		case value != nil && (!blank || p.isText):
			parsed[p.name] = checkValue(p, value, prefix+p.name, found)
		case p.required:
			found.add(prefix+p.name, faultRequired, "is required")
		default:
			parsed[p.name] = p.fallback
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(known, name) {
			found.add(prefix+text.Cut(name, 100), faultValue, "is not an argument; the known ones are %s", strings.Join(known, ", "))
		}
	}
	return parsed
}

func checkValue(p param, value any, name string, found *faults) any {
	word := ""
	if p.kind == typeInteger || p.kind == typeBoolean {
		word = strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
	}
	switch p.kind {
	case typeInteger:
		return checkInteger(p, value, word, name, found)
	case typeBoolean:
		if word != "true" && word != "false" {
			found.add(name, faultType, "must be a boolean, not %s", describe(value))
		}
		return word == "true"
	case typeList:
		return checkList(p, unwrapped(value), name, found)
	}
	s, isString := value.(string)
	if !isString {
		found.add(name, faultType, "must be a string, not %s", describe(value))
	} else if p.enum != nil {
		if s = strings.ToLower(strings.TrimSpace(s)); !slices.Contains(p.enum, s) {
			found.add(name, faultValue, "must be one of %s, not %s", strings.Join(p.enum, ", "), describe(value))
		}
	}
	return s
}

func checkInteger(p param, value any, word, name string, found *faults) int {
	number, err := strconv.ParseFloat(word, 64)
	switch {
	case err != nil, number != math.Trunc(number), math.IsInf(number, 0):
		found.add(name, faultType, "must be an integer, not %s", describe(value))
	case p.most != 0 && (number < float64(p.least) || number > float64(p.most)):
		found.add(name, faultRange, "must be between %d and %d, not %s", p.least, p.most, describe(value))
	case number < float64(p.least):
		found.add(name, faultRange, "must be at least %d, not %s", p.least, describe(value))
	default:
		return int(min(number, math.MaxInt32))
	}
	return 0
}

func checkList(p param, value any, name string, found *faults) []args {
	items, isList := value.([]any)
	if _, isObject := value.(map[string]any); isObject {
		items, isList = []any{value}, true
	}
	switch {
	case !isList:
		found.add(name, faultType, "must be an array, not %s", describe(value))
	case len(items) == 0:
		found.add(name, faultValue, "must have at least one item")
	case len(items) > maxListItems:
		found.add(name, faultRange, "has more than the limit of %d items", maxListItems)
		return nil
	}
	var list []args
	for i, item := range items {
		itemName := fmt.Sprintf("%s[%d]", name, i)
		if object, isObject := unwrapped(item).(map[string]any); isObject {
			list = append(list, checkObject(p.items, object, itemName+".", found))
		} else {
			found.add(itemName, faultType, "must be an object, not %s", describe(item))
		}
	}
	return list
}

func describe(value any) string {
	switch v := value.(type) {
	case string:
		return strconv.Quote(text.Cut(v, 40))
	case []any:
		return "an array"
	case map[string]any:
		return "an object"
	case nil:
		return "null"
	}
	return text.Cut(fmt.Sprint(value), 40)
}
