package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/workspace"
)

// Our documents lie in the workspace, so that the editor attaches the same server to them.
const (
	chatsDir   = ".agent-ls/chats"
	resultsDir = ".agent-ls/results"

	keptResults = 10
	// A tool that is this quick also answers its command with the result.
	quickResult = 250 * time.Millisecond
)

// createOwnFile makes a file with a new name, in a folder that ignores itself in git.
func (s *server) createOwnFile(dir, title, suffix, content string) (workspace.Path, error) {
	if len(s.ws.Folders()) == 0 {
		return workspace.Path{}, errors.New("This needs a workspace. Open a project's folder.")
	}
	if _, err := s.createFile(dir+"/.gitignore", "*\n"); err != nil && workspace.CodeOf(err) != agentproto.CodeConflict {
		return workspace.Path{}, err
	}
	words := strings.FieldsFunc(strings.ToLower(text.Cut(title, 30)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	stem := strings.Join(append([]string{time.Now().Format("2006-01-02-150405")}, words[:min(len(words), 3)]...), "-")
	for n, name := 2, stem; ; n, name = n+1, fmt.Sprintf("%s-%d", stem, n) {
		if p, err := s.createFile(dir+"/"+name+suffix, content); workspace.CodeOf(err) != agentproto.CodeConflict || n > 100 {
			return p, err
		}
	}
}

func (s *server) createFile(name, content string) (workspace.Path, error) {
	p, err := s.ws.Resolve(name)
	if err == nil {
		err = s.ws.CheckChangeable(p)
	}
	if err != nil {
		return p, err
	}
	changes, err := s.ws.Parents(p)
	if err == nil {
		_, err = s.ws.Apply(s.life, append(changes, workspace.Change{Path: p, After: workspace.NewFile(content)}), workspace.ApplyOptions{})
	}
	return p, err
}

// ownFiles lists the files of one of our folders, most recently changed first.
func (s *server) ownFiles(dir, suffix string) []workspace.Path {
	folder, err := s.ws.Resolve(dir)
	if err != nil || folder.Rel() != dir {
		return nil
	}
	entries, _ := s.ws.Entries(folder)
	var files []workspace.Path
	modified := map[string]time.Time{}
	for _, entry := range slices.Backward(entries) {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && strings.HasSuffix(entry.Name(), suffix) {
			file := folder.Child(entry.Name())
			files, modified[file.Real] = append(files, file), info.ModTime()
		}
	}
	slices.SortStableFunc(files, func(a, b workspace.Path) int { return modified[b.Real].Compare(modified[a.Real]) })
	return files
}

func (s *server) showFile(docURI string, cursor *text.Position) bool {
	shown := s.client.show(s.life, docURI, cursor)
	if !shown && s.life.Err() == nil {
		s.client.tell(protocol.MessageTypeInfo, "Open "+workspace.RealOf(docURI, false))
	}
	return shown
}

// showResult gives each result a file of its own, as an earlier one may be open.
func (s *server) showResult(title, suffix, content string) error {
	p, err := s.createOwnFile(resultsDir, title, ".result"+suffix, text.Printable(content))
	if err != nil {
		return err
	}
	files := s.ownFiles(resultsDir, ".result"+suffix)
	for _, old := range files[min(len(files), keptResults):] {
		if node, err := s.ws.Stat(old); err == nil && !node.InBuffer {
			_, _ = s.ws.Apply(s.life, []workspace.Change{{Path: old, Before: node}}, workspace.ApplyOptions{})
		}
	}
	s.showFile(s.ws.URI(p.Real), nil)
	return nil
}

func (s *server) showQuestion(q *question) error {
	content := chatfile.DescribeQuestion(q.Question)
	if diff := chatfile.Diff(q.Changes); diff != "" {
		content += markdown.Quote("diff", diff)
	} else if q.Command == "" {
		content += markdown.Quote("json", string(q.Arguments))
	}
	return s.showResult("question", ".md", content)
}

func (s *server) showToolResult(name string, arguments map[string]any) {
	s.runToolAndShow(agentproto.CallToolParams{Name: name, Arguments: json.RawMessage(encode(arguments))})
}

func (s *server) runToolAndShow(params agentproto.CallToolParams) <-chan agentproto.ToolResult {
	done := make(chan agentproto.ToolResult, 1)
	s.inBackground(func() error {
		ctx, job := s.startJob(s.life, nil)
		job.report(params.Name)
		result, err := s.agent.CallTool(ctx, params.Name, string(params.Arguments), s.ask)
		if job.end(); err != nil {
			return err
		}
		switch done <- result; {
		case !result.OK:
			return errors.New(result.Message)
		case result.Content == "" || len(result.Changes) > 0 && result.Data["exitCode"] == nil:
			s.client.tell(protocol.MessageTypeInfo, cmp.Or(result.Content, result.Message))
			return nil
		}
		return s.showResult(params.Name, ".txt", result.Message+"\n\n"+strings.TrimSuffix(result.Content, "\n")+"\n")
	})
	return done
}

func (s *server) callToolCommand(ctx context.Context, argument json.RawMessage) (any, error) {
	params, err := rpc.Decode[agentproto.CallToolParams](argument)
	if err = cmp.Or(err, required("name", params.Name)); err != nil {
		return nil, err
	}
	done := s.runToolAndShow(params)
	return rpc.Later(func() (any, error) {
		select {
		case result := <-done:
			return result, nil
		case <-time.After(quickResult):
		case <-ctx.Done():
		}
		return nil, nil
	}), nil
}
