// Package tools says what a tool is, and holds the built-in ones, a file each.
//
// A tool only says what it would do: preparing a call yields a Plan and has no side effect. Package
// policy decides from the plan's effects whether it may run, and package agent applies its changes.
//
// Start with Tool, below, and plan.go. file_move.go is a short example of a tool.
package tools

import (
	"context"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"agent-ls/internal/json"
	"agent-ls/internal/policy"
)

// Tool is one thing that a model or a client can call.
type Tool struct {
	name, title, description string
	category                 string
	tags                     []string
	// action is what a call does, unless its plan says more.
	action policy.Action
	// available is nil for a tool that needs only a workspace folder.
	available func(*Env) bool

	// schema is for clients, and offered is for models.
	schema, offered func() json.RawMessage
	prepare         func(ctx context.Context, env *Env, arguments members, plan *Plan) error
}

// define completes a tool whose arguments are the struct Args, whose tags schema.go describes.
// prepare gets only arguments that have passed the schema. It fills in the plan, and changes nothing.
func define[Args any](tool Tool, prepare func(context.Context, *Env, Args, *Plan) error) *Tool {
	schema := sync.OnceValue(func() *jsonschema.Schema { return schemaOf(reflect.TypeFor[Args]()) })
	tool.schema = sync.OnceValue(func() json.RawMessage { return encodeSchema(schema()) })
	tool.offered = sync.OnceValue(func() json.RawMessage { return encodeSchema(offeredSchema(reflect.TypeFor[Args]())) })
	tool.prepare = func(ctx context.Context, env *Env, arguments members, plan *Plan) error {
		var args Args
		var found faults
		found.decodeStruct(reflect.ValueOf(&args).Elem(), schema(), arguments, "")
		if found != nil {
			return found
		}
		return prepare(ctx, env, args, plan)
	}
	return &tool
}

func (t *Tool) isAvailable(env *Env) bool {
	if t.available != nil {
		return t.available(env)
	}
	return env.hasFolders()
}

// always is the availability of a tool that also works on attached documents, with no workspace folder.
func always(*Env) bool { return true }
