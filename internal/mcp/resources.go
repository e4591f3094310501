package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// readTimeout bounds the wait for a resource or a prompt, which holds up the user's message.
const readTimeout = time.Minute

// Resource is something that a server lets the user attach to a message.
type Resource struct {
	Server, URI                  string
	Name, Description, MediaType string
	// IsTemplate says that URI has {variables} to fill in.
	IsTemplate bool
}

// Mention is what names the resource after an @.
func (r Resource) Mention() string { return r.Server + ":" + r.URI }

// Resources lists the resources and templates of the server with this name, or of all servers for "". It starts them.
func (p *Pool) Resources(ctx context.Context, serverName string) []Resource {
	servers := slices.DeleteFunc(slices.Clone(p.servers), func(s *server) bool { return serverName != "" && s.name != serverName })
	return fromAll(ctx, p, servers, func(s *server) []Resource { return s.resources.get(ctx, s, "resources", (*server).listResources) })
}

func (s *server) listResources(ctx context.Context, session *sdk.ClientSession) (all []Resource, err error) {
	if offers := session.InitializeResult().Capabilities; offers == nil || offers.Resources == nil {
		return nil, nil
	}
	add := func(r Resource) {
		// A line break in a completed mention would type a command for the user.
		if r.URI != "" && !strings.ContainsFunc(r.URI, unicode.IsControl) {
			r.Server, r.Name, r.Description, r.MediaType = s.name, oneLine(r.Name), oneLine(r.Description), oneLine(r.MediaType)
			all = append(all, r)
		}
	}
	resources, err := collect(session.Resources(ctx, nil))
	for _, r := range resources {
		add(Resource{URI: r.URI, Name: cmp.Or(r.Name, r.Title), Description: r.Description, MediaType: r.MIMEType})
	}
	templates, errTemplates := collect(session.ResourceTemplates(ctx, nil))
	for _, r := range templates {
		add(Resource{URI: r.URITemplate, Name: cmp.Or(r.Name, r.Title), Description: r.Description, MediaType: r.MIMEType, IsTemplate: true})
	}
	return all, cmp.Or(err, errTemplates)
}

// ServerIn returns the server whose name and a colon start a mention, or "". It starts nothing.
func (p *Pool) ServerIn(mention string) string {
	// Of "a" and "a:b", the longer name sorts last.
	for _, s := range slices.Backward(p.servers) {
		if strings.HasPrefix(mention, s.name+":") {
			return s.name
		}
	}
	return ""
}

// FindResource looks among the listed resources for what a mention means: SERVER:URI, SERVER:NAME, or a URI that only
// one server lists.
func (p *Pool) FindResource(ctx context.Context, mention string) (resource Resource, found bool) {
	serverName := p.ServerIn(mention)
	if serverName == "" && !strings.Contains(mention, "://") {
		return Resource{}, false
	}
	listed := slices.DeleteFunc(p.Resources(ctx, serverName), func(r Resource) bool { return r.IsTemplate })
	for _, spelling := range []func(Resource) string{
		Resource.Mention,
		func(r Resource) string { return r.URI },
		func(r Resource) string { return r.Server + ":" + r.Name },
	} {
		matches := slices.DeleteFunc(slices.Clone(listed), func(r Resource) bool { return spelling(r) != mention })
		if len(slices.CompactFunc(matches, func(a, b Resource) bool { return a.Mention() == b.Mention() })) == 1 {
			return matches[0], true
		}
	}
	return Resource{}, false
}

// ReadResource returns the content of a resource, which need not be listed.
func (p *Pool) ReadResource(ctx context.Context, serverName, uri string) (Result, error) {
	i := slices.IndexFunc(p.servers, func(s *server) bool { return s.name == serverName })
	if i < 0 {
		return Result{}, fmt.Errorf("the settings have no MCP server %q", serverName)
	}
	s := p.servers[i]
	answer, err := request(ctx, s, readTimeout, func(ctx context.Context, session *sdk.ClientSession) (*sdk.ReadResourceResult, error) {
		return session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	})
	if refused, ok := errors.AsType[refusal](err); ok {
		return Result{}, errors.New(s.report("answered: " + string(refused)))
	} else if err != nil {
		return Result{}, err
	}
	if len(answer.Contents) == 0 {
		return Result{}, errors.New(s.report("sent no content for it."))
	}
	var result Result
	var parts []string
	for _, contents := range answer.Contents {
		parts = append(parts, result.addResource(contents, len(answer.Contents) > 1))
	}
	result.setText(parts, "")
	return s.withoutTokens(result), nil
}
