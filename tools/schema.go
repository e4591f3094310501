package tools

import (
	"agent-ls/internal/json"
)

type paramType string

const (
	typeString  paramType = "string"
	typeInteger paramType = "integer"
	typeBoolean paramType = "boolean"
	// typeList is an array of objects with the fields in items.
	typeList paramType = "array"
)

// param declares one argument. The schema and the validation both come from it.
// Descriptions are sent with every request, so each says only what the name does not.
type param struct {
	name        string
	kind        paramType
	description string
	required    bool
	// isText marks a string that may be empty, and whose white space counts.
	isText bool
	enum   []string
	// An integer lies from least to most, where most is not 0.
	least, most int
	fallback    any
	items       []param
}

func requiredPath(name string) param { return param{name: name, kind: typeString, required: true} }

type jsonSchema struct {
	Type        paramType         `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Minimum     *int              `json:"minimum,omitempty"`
	Maximum     int               `json:"maximum,omitempty"`
	Default     any               `json:"default,omitempty"`
	Items       *jsonSchema       `json:"items,omitempty"`
	Properties  orderedProperties `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

// orderedProperties keeps the declared order, in which a model then writes them: the path first.
type orderedProperties []param

func (params orderedProperties) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, p := range params {
		schema := jsonSchema{Type: p.kind, Description: p.description, Enum: p.enum, Maximum: p.most, Default: p.fallback}
		switch p.kind {
		case typeInteger:
			schema.Minimum = &p.least
		case typeList:
			schema.Items = objectSchema(p.items)
		}
		encoded, err := json.Marshal(schema)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(out, `"`+p.name+`":`...), encoded...)
	}
	return append(out, '}'), nil
}

func objectSchema(params []param) *jsonSchema {
	schema := &jsonSchema{Type: "object", Properties: params}
	for _, p := range params {
		if p.required {
			schema.Required = append(schema.Required, p.name)
		}
	}
	return schema
}

func schemaOf(params []param) json.RawMessage {
	// The declarations hold only plain values, which always encode.
	encoded, _ := json.Marshal(objectSchema(params))
	return encoded
}
