package tools

import (
	"context"
	"errors"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store/history"
	"agent-ls/internal/workspace"
)

// Result is what a call gives the client, the model and the journal.
type Result struct {
	agentproto.ToolResult
	Images []llm.Image
	// Incomplete says that Content was shortened, or had a key taken out, before the model got it.
	Incomplete bool
	// Next is set, in place of all else, where the call has come upon something that its plan did not declare, such as a
	// redirect. The call goes on with that plan if the policy admits it.
	Next *Plan

	// At most one of these is set. They say what the model learns of files from this result; see Seen.
	seen map[string]history.Seen
	read *reading
}

func success(message, content string, data map[string]any) Result {
	message = oneLine(message)
	return Result{ToolResult: agentproto.ToolResult{OK: true, Summary: message, Message: message, Content: content, Data: data}}
}

// reports is the Run of a plan whose changes are all that it does.
func reports(result Result) func(context.Context) (Result, error) {
	return func(context.Context) (Result, error) { return result, nil }
}

// Failure turns an error into a result. The model gets all of the error, and the user its Summary or else
// its first clause, which by convention says what happened and holds no advice.
func Failure(err error) Result {
	firstLine, _, hasMoreLines := strings.Cut(err.Error(), "\n")
	result := agentproto.ToolResult{Code: workspace.CodeOf(err), Message: oneLine(firstLine)}
	if hasMoreLines {
		result.Content = err.Error()
	}
	result.Summary, _, _ = strings.Cut(result.Message, ". ")
	result.Summary, _, _ = strings.Cut(result.Summary, "; ")
	result.Summary = strings.TrimSuffix(result.Summary, ".")
	if invalid, ok := errors.AsType[faults](err); ok {
		result.Code, result.Errors = agentproto.CodeInvalidArguments, invalid
		firstFault, _, _ := strings.Cut(invalid[0].Message, "; ")
		result.Summary = "Invalid arguments: " + firstFault
	} else if worded, ok := errors.AsType[*workspace.Error](err); ok && worded.Summary != "" {
		result.Summary = oneLine(worded.Summary)
	}
	return Result{ToolResult: result}
}

// failed makes an error for the model: a sentence that says what happened, then what to try next.
func failed(format string, args ...any) error {
	return workspace.Errorf(agentproto.CodeFailed, format, args...)
}

// withSummary gives an error its line for the user. It is for an error whose first clause addresses the model.
func withSummary(summary string, err error) error {
	return &workspace.Error{Code: workspace.CodeOf(err), Message: err.Error(), Summary: summary}
}

// isWorded reports whether an error is already in the words that the model gets.
func isWorded(err error) bool {
	_, worded := errors.AsType[*workspace.Error](err)
	return worded
}

// withNote adds a line for the model to an error, and keeps its code and its summary.
func withNote(err error, note string) error {
	worded, ok := errors.AsType[*workspace.Error](err)
	if !ok {
		return err
	}
	return &workspace.Error{Code: worded.Code, Message: worded.Message + "\n" + note, Summary: worded.Summary}
}
