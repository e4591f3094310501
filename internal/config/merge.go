package config

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/json"
)

// merger copies the values of one source into the settings, key by key, following the struct tags.
type merger struct {
	source
	toolNames func() []string
	problems  []Problem
	fatal     *Problem // the first problem that must keep the agent from running
}

// key is one field of the schema.
type key reflect.StructField

func keysOf(table reflect.Type) map[string]key {
	keys := map[string]key{}
	for _, field := range reflect.VisibleFields(table) {
		if name := field.Tag.Get("toml"); name != "" {
			keys[name] = key(field)
		}
	}
	return keys
}

func (k key) has(flag string) bool { return strings.Contains(k.Tag.Get("config"), flag) }

// blocksOnError reports whether ignoring a bad value of this key would lift a restriction or change the endpoint.
func (k key) blocksOnError() bool {
	return k.has("restricts") || k.has("endpoint")
}

func (m *merger) report(path keyPath, message string, fatal bool) {
	p := m.problem(path, message)
	if len(m.problems) < maxProblems {
		m.problems = append(m.problems, p)
	}
	if fatal && m.fatal == nil {
		m.fatal = &p
	}
}

// table merges values into a struct.
func (m *merger) table(into reflect.Value, values map[string]any, path keyPath) {
	keys := keysOf(into.Type())
	for _, name := range slices.Sorted(maps.Keys(values)) {
		k, known := keys[name]
		switch value := values[name]; {
		case value == nil:
		case !known:
			m.report(path.child(name), "unknown key"+hint(name, keys), false)
		case m.workspace && !k.has("workspace") && k.Type.Kind() != reflect.Struct:
			m.report(path.child(name), "a workspace may not set this; move it to your own config.toml", false)
		default:
			if fault := m.set(into.FieldByIndex(k.Index), k, value, path.child(name)); fault != "" {
				m.report(path.child(name), fault, k.blocksOnError())
			}
		}
	}
}

// hint suggests what an unknown key should be: another spelling, or the same key in another table.
func hint(name string, siblings map[string]key) string {
	if near := nearest(name, slices.Sorted(maps.Keys(siblings))); near != "" {
		return "; did you mean " + near + "?"
	}
	top := keysOf(reflect.TypeFor[Settings]())
	if _, ok := top[name]; ok {
		return "; it belongs at the top, before any [table]"
	}
	for _, table := range slices.Backward(slices.Sorted(maps.Keys(top))) {
		fields := top[table].Type
		if fields.Kind() == reflect.Map {
			fields, table = fields.Elem(), table+".NAME"
		}
		if fields.Kind() != reflect.Struct {
			continue
		}
		if _, ok := keysOf(fields)[name]; ok {
			return "; it belongs under [" + table + "]"
		}
	}
	return ""
}

// set stores a value, or says what is wrong with it.
func (m *merger) set(into reflect.Value, k key, value any, path keyPath) (fault string) {
	switch target := into.Addr().Interface().(type) {
	case *string:
		return m.setString(target, k, value, path)
	case *[]string:
		return m.setList(target, k, value)
	case *int:
		number, ok := asNumber(value)
		if !ok || number < 1 || number > math.MaxInt32 || number != math.Trunc(number) {
			return "must be a whole number above 0, without quotes"
		}
		*target = int(number)
		return ""
	case *float64:
		return m.setBudget(target, value)
	case **float64:
		return setPrice(target, value)
	case **bool:
		return setSwitch(target, value)
	case *time.Duration:
		return setDuration(target, value)
	case *[]Hook:
		return m.addHooks(target, value)
	case *Formatter:
		return m.setFormatter(target, value)
	}
	values, ok := asTable(value)
	switch {
	case !ok:
		return "must be a table"
	case into.Kind() == reflect.Struct:
		m.table(into, values, path)
	default:
		m.entries(into, k, values, path)
	}
	return ""
}

// entries merges values into a map, whose keys the user chooses.
func (m *merger) entries(into reflect.Value, k key, values map[string]any, path keyPath) {
	if into.IsNil() && len(values) > 0 {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, entry := values[name], reflect.New(into.Type().Elem()).Elem()
		if old := into.MapIndex(reflect.ValueOf(name)); old.IsValid() {
			// That the user has a formatter of their own for the same files is no mistake of the workspace's.
			if m.workspace && entry.Type() != reflect.TypeFor[Formatter]() {
				m.report(path.child(name), "is already defined, and a workspace may only add", false)
			}
			if m.workspace {
				continue
			}
			entry.Set(old)
		}
		fault := checkEntryName(path, name)
		switch {
		case fault != "":
		case entry.Kind() == reflect.Interface:
			if _, err := json.Marshal(value); err != nil {
				fault = "must be a value that JSON can hold"
			}
			entry = reflect.ValueOf(&value).Elem()
		case value == nil:
			continue
		default:
			fault = m.set(entry, k, value, path.child(name))
		}
		if fault != "" {
			m.report(path.child(name), fault, k.blocksOnError())
			continue
		}
		into.SetMapIndex(reflect.ValueOf(name), entry)
	}
}

func (m *merger) setString(target *string, k key, value any, path keyPath) string {
	rule, before := k.Tag.Get("check"), *target
	if rule == "risk" {
		*target = "safe" // A mistake must not let more calls run without a prompt than the user meant.
	}
	s, ok := value.(string)
	if !ok {
		return "must be text, in quotes"
	}
	if rule != "" {
		// An editor's settings form sends "" for a field that was left empty.
		s = strings.TrimSpace(s)
		if s == "" {
			s = before
		} else if fault := m.check(rule, s); fault != "" && k.has("endpoint") {
			// The wrong value is kept, so that a chat fails instead of going to the default endpoint.
			m.report(path, fault, false)
		} else if fault != "" {
			return fault
		}
	}
	if m.workspace && *target != "" {
		s = *target + "\n\n" + s
	}
	*target = s
	return ""
}

// setList replaces a list, unless it restricts the agent: such a list only grows, and keeps its valid items.
func (m *merger) setList(target *[]string, k key, value any) (fault string) {
	items, ok := value.([]any)
	table, isTable := value.(map[string]any)
	isEmptyTable := isTable && len(table) == 0 // Lua may encode an empty list as {}.
	if !ok && !isEmptyTable {
		return `must be a list of text, such as ["a", "b"]`
	}
	var list []string
	for i, item := range items {
		s, ok := item.(string)
		itemFault := "must be text, in quotes"
		if ok {
			itemFault = m.check(k.Tag.Get("check"), s)
		}
		if itemFault == "" {
			list = append(list, s)
		} else if fault == "" {
			fault = fmt.Sprintf("item %d %s", i+1, itemFault)
		}
	}
	if k.has("restricts") {
		*target = unique(append(*target, list...))
	} else if fault == "" {
		*target = list
	}
	return fault
}

func unique(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}

func setDuration(target *time.Duration, value any) string {
	var duration time.Duration
	if s, ok := value.(string); ok {
		duration, _ = time.ParseDuration(s)
	} else if seconds, _ := asNumber(value); seconds > 0 && seconds < math.MaxInt32 {
		duration = time.Duration(seconds * float64(time.Second))
	}
	if duration <= 0 {
		return `must be a number of seconds, or a time such as "90s" or "10m"`
	}
	*target = duration
	return ""
}

func asNumber(value any) (float64, bool) {
	if whole, ok := value.(int64); ok {
		return float64(whole), true
	}
	number, ok := value.(float64)
	return number, ok
}

// asTable also takes an empty list, which is how Lua encodes an empty table.
func asTable(value any) (map[string]any, bool) {
	if list, ok := value.([]any); ok {
		return nil, len(list) == 0
	}
	table, ok := value.(map[string]any)
	return table, ok
}
