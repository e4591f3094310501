package tools

// A tool's arguments are a struct. Its schema and the checks of a call both come from the tags of its fields:
//
//	json        the argument's name; with omitzero, it is optional
//	jsonschema  its description, which is sent with every request, so it says only what the name does not
//	min, max    the range of an integer; min is 0 unless given
//	enum        the values of a string, with commas between them
//	default     the value, as JSON, of an optional argument that is left out
//	blank       "ok" where a string may be empty or all white space; elsewhere that counts as left out
//	offer       "no" for an argument that is for programs, and that models are not told of

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agent-ls/internal/json"
)

// schemaOf derives the schema of an arguments struct. It panics where the struct cannot have one, which the tests would show.
func schemaOf(arguments reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(arguments, nil)
	if err != nil {
		panic(err)
	}
	addTags(schema, arguments)
	return schema
}

// addTags adds the tags that the library does not read. It also takes out
// additionalProperties and the null type of lists, which some providers refuse.
func addTags(object *jsonschema.Schema, arguments reflect.Type) {
	object.AdditionalProperties = nil
	for i, name := range object.PropertyOrder {
		property, field := object.Properties[name], arguments.Field(i)
		switch field.Type.Kind() {
		case reflect.Slice:
			property.Type, property.Types = "array", nil
			addTags(property.Items, field.Type.Elem())
		case reflect.Int:
			minimum, _ := strconv.ParseFloat(field.Tag.Get("min"), 64)
			property.Minimum = &minimum
			if maximum, err := strconv.ParseFloat(field.Tag.Get("max"), 64); err == nil {
				property.Maximum = &maximum
			}
		}
		for _, value := range enumOf(field) {
			property.Enum = append(property.Enum, value)
		}
		if value := field.Tag.Get("default"); value != "" {
			property.Default = []byte(value)
		}
	}
}

func enumOf(field reflect.StructField) []string {
	return strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' })
}

func encodeSchema(schema *jsonschema.Schema) json.RawMessage {
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return encoded
}

// offeredSchema is the schema that a model gets with every request. It leaves out what no model needs: the arguments
// that are for programs, and the minimum of 0.
func offeredSchema(arguments reflect.Type) *jsonschema.Schema {
	schema := schemaOf(arguments)
	names := schema.PropertyOrder
	schema.PropertyOrder = nil
	for i, name := range names {
		if arguments.Field(i).Tag.Get("offer") == "no" {
			delete(schema.Properties, name)
			continue
		}
		if property := schema.Properties[name]; property.Minimum != nil && *property.Minimum == 0 {
			property.Minimum = nil
		}
		schema.PropertyOrder = append(schema.PropertyOrder, name)
	}
	return schema
}
