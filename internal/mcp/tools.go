package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/text"
)

const (
	maxNameBytes        = 64
	maxTitleBytes       = 200
	maxDescriptionBytes = 8 << 10
	maxInstructionBytes = 8 << 10
	// maxTools bounds one server's list, and maxPages a list that never ends.
	maxTools = 500
	maxPages = 500
)

type listedTool struct {
	Tool
	original string // the name that the server gave it
}

// relisting is a running server's latest listing of its tools after a change.
type relisting struct {
	done         chan struct{}
	waitDeadline time.Time
}

// relistIfChanged starts to list the tools again if they may have changed, and returns the listing to wait for.
func (s *server) relistIfChanged() relisting {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.current
	isListing := s.relisting.done != nil && !isClosed(s.relisting.done)
	if isListing || !a.isRunning() || !s.toolsChanged.Swap(false) {
		return s.relisting
	}
	done := make(chan struct{})
	s.relisting = relisting{done, time.Now().Add(s.limits.wait)}
	s.tasks.Go(func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(a.ctx, s.limits.start)
		defer cancel()
		_ = s.list(ctx, a.session) // The old list stays, and a lost connection is reported anyway.
	})
	return s.relisting
}

// list asks for the server's tools, and replaces those that it offers.
func (s *server) list(ctx context.Context, session *sdk.ClientSession) error {
	var found []*sdk.Tool
	var leftOut []string
	capabilities := session.InitializeResult().Capabilities
	more := capabilities == nil || capabilities.Tools != nil
	for page, cursor := 0, ""; more && page < maxPages && len(found) <= maxTools; page++ {
		result, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil && page > 0 && !isHangUp(err) {
			leftOut, more = append(leftOut, s.report("did not list all of its tools: "+s.clean(err.Error()))), false
			break
		} else if err != nil {
			return err
		}
		found, cursor = append(found, result.Tools...), result.NextCursor
		more = cursor != ""
	}

	var tools []listedTool
	if more || len(found) > maxTools {
		found = found[:min(len(found), maxTools)]
		leftOut = append(leftOut, s.report(fmt.Sprintf("lists too many tools; the first %d are used. Turn some off in the server.", len(found))))
	}
	slices.SortStableFunc(found, func(a, b *sdk.Tool) int { return cmp.Compare(a.Name, b.Name) })
	for _, t := range found {
		name := toolName(s.name, t.Name, s.allNames)
		schema, err := portableSchema(t.InputSchema)
		if slices.ContainsFunc(tools, func(other listedTool) bool { return other.Name == name }) {
			err = errors.New("another tool has its name")
		} else if t.Name == "" {
			err = errors.New("it has no name")
		}
		if err != nil {
			why := fmt.Sprintf("offers %q, which is left out until the server is fixed: %v.", text.Cut(t.Name, maxTitleBytes), err)
			leftOut = append(leftOut, s.report(why))
			continue
		}
		title := t.Title
		if t.Annotations != nil {
			title = cmp.Or(title, t.Annotations.Title)
		}
		title = oneLine(cmp.Or(title, t.Name))
		description := text.Cut(cmp.Or(t.Description, title), maxDescriptionBytes)
		input, _ := t.InputSchema.(object)
		tool := Tool{Name: name, Server: s.name, Title: title, Description: description, Schema: schema, input: input}
		tools = append(tools, listedTool{tool, t.Name})
	}
	instructions := strings.TrimSpace(session.InitializeResult().Instructions)
	if len(instructions) > maxInstructionBytes {
		instructions = text.Cut(instructions, maxInstructionBytes) + "\n[The rest was cut.]"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	s.tools, s.leftOut, s.instructions, s.whyNotStarted, s.refusedLogin = tools, leftOut, instructions, "", ""
	return nil
}

// toolName returns mcp_SERVER_TOOL. If that has to be changed to be legal, or could also belong to a server with a
// longer name, it ends in a hash of the real names. The result depends only on the settings and the tool, never on
// which server started first, because approval rules and stored conversations hold these names.
func toolName(server, tool string, servers []string) string {
	plain := "mcp_" + server + "_" + tool
	legal := legalName(plain)
	contested := slices.ContainsFunc(servers, func(other string) bool {
		return len(other) > len(server) && strings.HasPrefix(legal, "mcp_"+legalName(other)+"_")
	})
	if legal == plain && len(plain) <= maxNameBytes && !contested {
		return plain
	}
	sum := sha256.Sum256([]byte(server + "\x00" + tool))
	suffix := fmt.Sprintf("_%x", sum[:4])
	room := maxNameBytes - len(suffix)
	// The tool's name says more than the server's, so the server's is shortened first.
	tool = legalName(tool)
	server = text.Cut(legalName(server), max(12, room-len("mcp__")-len(tool)))
	return text.Cut("mcp_"+server+"_"+tool, room) + suffix
}

func legalName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}
