package acp

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
	"agent-ls/internal/store"
)

// modelListWait is how long opening a conversation waits for the providers' models. A later list follows as an update.
const modelListWait = time.Second

// Zed 0.226 misses the commands that come while it is still drawing a conversation, so they are sent again after this time.
const commandsRepeat = time.Second

// conversation is one that the client has open.
type conversation struct {
	*session.HeldConversation
	server  *server
	project *project

	mu sync.Mutex
	// latest is the prompt that runs or ran last, or nil.
	latest *prompt
}

type conversationParams struct{ SessionID string }

type loadParams struct {
	place
	SessionID string
}

func (c *conversation) update(kind string, fields object) {
	fields["sessionUpdate"] = kind
	c.server.conn.Notify("session/update", object{"sessionId": c.ID, "update": fields})
}

func (s *server) find(id string) (*conversation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conversations[id]; c != nil {
		return c, nil
	}
	return nil, jsonrpc2.Errorf(codeNotFound, "The conversation %.40q is not open. Start a new one, or load it first.", id)
}

func (s *server) newConversation(ctx context.Context, params place) (any, error) {
	p, err := s.hold(params)
	if err != nil {
		return nil, err
	}
	c := &conversation{HeldConversation: p.session.HoldNew(ctx, store.NewID()), server: s, project: p}
	return c.open(object{"sessionId": c.ID}), nil
}

func (s *server) load(ctx context.Context, params loadParams) (any, error) {
	return s.reopen(ctx, params, true)
}

func (s *server) resume(ctx context.Context, params loadParams) (any, error) {
	return s.reopen(ctx, params, false)
}

func (s *server) reopen(ctx context.Context, params loadParams, replay bool) (any, error) {
	p, err := s.hold(params.place)
	if err != nil {
		return nil, err
	}
	earlier := s.closeConversation(params.SessionID)
	c := &conversation{server: s, project: p}
	var events []agentproto.Event
	if earlier != nil && !earlier.IsStored() {
		c.HeldConversation = p.session.HoldNew(ctx, earlier.ID)
	} else {
		c.HeldConversation, events, err = p.session.HoldStored(ctx, params.SessionID)
	}
	if err != nil {
		s.release(p)
		return nil, jsonrpc2.NewError(codeNotFound, err.Error())
	}
	if replay {
		view := newView(ctx, c)
		for _, event := range events {
			view.replay(event)
		}
	}
	return c.open(object{}), nil
}

// open adds a conversation to the server, and its choices to the answer. What else the client needs comes after the
// answer, as Zed drops updates for a conversation that it does not know yet.
func (c *conversation) open(answer object) rpc.Followed {
	p := c.project
	c.OnChoice = c.showChoice
	listed := make(chan struct{})
	p.session.Go(func() {
		defer close(listed)
		p.session.Models(p.session.Context())
	})
	isLate := false
	select {
	case <-listed:
	case <-time.After(modelListWait):
		isLate = true
	}
	answer["configOptions"] = c.options()
	// Some clients know only this older list.
	answer["modes"] = object{"currentModeId": c.Choices().Mode, "availableModes": describeModes("id")}

	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.server.conversations[c.ID] = c
	return rpc.Followed{Result: answer, Then: func() {
		p.session.Go(c.showCommands)
		time.AfterFunc(commandsRepeat, func() { p.session.Go(c.showCommands) })
		if isLate {
			p.session.Go(func() {
				<-listed
				c.showOptions()
			})
		}
	}}
}

// closeConversation stops a conversation's prompt and forgets it. It returns nil if none of that id is open.
func (s *server) closeConversation(id string) *conversation {
	s.mu.Lock()
	c := s.conversations[id]
	delete(s.conversations, id)
	s.mu.Unlock()
	if c == nil {
		return nil
	}
	<-c.stop()
	s.release(c.project)
	return c
}

func (s *server) close(_ context.Context, params conversationParams) (any, error) {
	s.closeConversation(params.SessionID)
	return object{}, nil
}

// eachStored visits the stored conversations of a folder, newest first. For "" it takes every folder that the client has
// named so far, and the one that we were started in.
func (s *server) eachStored(cwd string, visit func(*project, agentproto.Conversation) error) error {
	for _, dir := range s.foldersFor(cwd) {
		p, err := s.hold(place{Cwd: dir})
		if err != nil && cwd == "" {
			continue
		} else if err != nil {
			return err
		}
		for _, stored := range p.session.Conversations() {
			err = cmp.Or(err, visit(p, stored))
		}
		s.release(p)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *server) foldersFor(cwd string) []string {
	started, _ := os.Getwd()
	s.mu.Lock()
	defer s.mu.Unlock()
	if cwd != "" {
		return []string{cwd}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(s.folders), started))))
}

func (s *server) list(_ context.Context, params struct{ Cwd string }) (any, error) {
	type row struct {
		SessionID string    `json:"sessionId"`
		Cwd       string    `json:"cwd"`
		Title     string    `json:"title"`
		UpdatedAt time.Time `json:"updatedAt"`
	}
	rows, listed := []row{}, map[string]bool{}
	err := s.eachStored(params.Cwd, func(p *project, c agentproto.Conversation) error {
		// Two spellings of a folder have the same conversations.
		if !listed[c.ConversationID] {
			rows = append(rows, row{c.ConversationID, p.dirs[0], c.Title, c.UpdatedAt})
		}
		listed[c.ConversationID] = true
		return nil
	})
	slices.SortStableFunc(rows, func(a, b row) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return object{"sessions": rows}, err
}

// delete succeeds where there is no such conversation, as the protocol asks.
func (s *server) delete(ctx context.Context, params conversationParams) (any, error) {
	if c, err := s.find(params.SessionID); err == nil && c.IsStored() {
		// Only the conversation's own project can stop its background commands.
		defer s.closeConversation(c.ID)
		<-c.stop()
		return object{}, c.project.session.DeleteConversation(ctx, c.ID)
	}
	s.closeConversation(params.SessionID)
	return object{}, s.eachStored("", func(p *project, c agentproto.Conversation) error {
		if c.ConversationID != params.SessionID {
			return nil
		}
		return p.session.DeleteConversation(ctx, c.ConversationID)
	})
}
