package tools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"agent-ls/internal/picture"
	"agent-ls/internal/policy"
	"agent-ls/internal/text"
	"agent-ls/internal/web"
)

const (
	maxFetchedPart = 40 << 10
	// An error's page says what went wrong near its start.
	maxErrorPageBytes = 2 << 10
)

func webFetch() *Tool {
	return define(Tool{
		name:        "web_fetch",
		title:       "Fetch page",
		description: "Get a web page as Markdown, in parts.",
		category:    "web",
		tags:        []string{"web", "read", "network"},
		action:      policy.Fetch,
	}, prepareFetch)
}

type fetchArgs struct {
	URL    string `json:"url"`
	Offset int    `json:"offset,omitzero" jsonschema:"Bytes to skip"`
}

func prepareFetch(_ context.Context, env *Env, args fetchArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Fetch '%s'", args.URL)
	visit, host, err := web.NewVisit(args.URL)
	if err != nil {
		return fault("url", faultValue, "cannot be used: %v", err)
	}
	fetch{env, visit, args.Offset}.plan(host, plan)
	return nil
}

// fetch is one call of web_fetch. It has a plan for each host on its way, so that the policy decides about each.
type fetch struct {
	env    *Env
	visit  *web.Visit
	offset int
}

func (f fetch) plan(host web.Host, plan *Plan) {
	plan.Effects.Host = new(policy.Host(host))
	if host.Private {
		plan.Warnings = append(plan.Warnings, plan.Effects.Host.String()+" is on this machine or a private network.")
	}
	if address := f.visit.URL.String(); len(address) > maxSummaryBytes/2 {
		plan.Warnings = append(plan.Warnings, "The whole URL is "+oneLine(address))
	}
	plan.Run = func(ctx context.Context) (Result, error) {
		f.visit.Admit(host)
		page, err := f.visit.Get(ctx)
		further, isFurther := errors.AsType[web.NotAdmitted](err)
		switch {
		case isFurther:
			return Result{Next: f.nextPlan(plan.Tool, further)}, nil
		case ctx.Err() != nil:
			return Result{}, ctx.Err()
		case err != nil:
			return Result{}, failed("%s could not be fetched: %v.", text.Cut(f.visit.URL.Redacted(), maxSummaryBytes), err)
		}
		return f.show(page)
	}
}

func (f fetch) nextPlan(tool string, further web.NotAdmitted) *Plan {
	next := &Plan{Tool: tool, Effects: policy.Effects{Tool: tool, Action: policy.Fetch}}
	next.Summary = fmt.Sprintf("Follow a redirect to '%s'", f.visit.URL)
	if further.Resolved {
		next.Summary = fmt.Sprintf("Connect to %s for '%s'", policy.Host(further.Host), f.visit.URL)
	}
	f.plan(further.Host, next)
	next.finish()
	return next
}

func (f fetch) show(page web.Page) (Result, error) {
	address, size := f.visit.URL.String(), len(page.Text)
	switch {
	case page.Status/100 != 2:
		err := fmt.Sprintf("%s answered %d %s.\n%s", address, page.Status, http.StatusText(page.Status), text.Cut(page.Text, maxErrorPageBytes))
		return Result{}, failed("%s", strings.TrimSpace(err))
	case f.env.Model != nil && picture.Is(page.Binary):
		return showImage(f.env, address, page.Binary)
	case page.Binary != nil:
		return Result{}, failed("%s is not text, but %s. Download it with a command.", address, text.Cut(page.MediaType, 100))
	case f.offset > 0 && f.offset >= size:
		return Result{}, fault("offset", faultRange, "is %d, but the page has %d bytes", f.offset, size)
	}
	heading := ""
	if f.env.Model != nil {
		heading = "[From " + address + "]\n"
	}
	part := firstPart(page.Text[f.offset:], f.env.room(maxFetchedPart+len(heading))-len(heading))
	end, note := f.offset+len(part), ""
	switch {
	case end < size:
		note = fmt.Sprintf("\n[Truncated after %d of %d bytes. Use offset=%[1]d to read on.]", end, size)
	case page.Cut:
		note = fmt.Sprintf("\n[The page goes on, but the limit is %s, or less of dense HTML.]", formatSize(web.MaxPageBytes))
	case size == 0:
		note = "[The page has no text. It may need JavaScript.]"
	}
	return success(fmt.Sprintf("Fetched %s (%s)", address, formatSize(int64(size))), heading+part+note, map[string]any{
		"url": address, "mediaType": page.MediaType, "size": size, "endOffset": end, "wasTruncated": end < size || page.Cut,
	}), nil
}

// firstPart returns the start of a text in at most room bytes. It ends with a line, unless that would leave it less than half full.
func firstPart(s string, room int) string {
	part := text.Cut(s, max(room, utf8.UTFMax))
	if lineEnd := strings.LastIndexByte(part, '\n'); len(part) < len(s) && lineEnd > room/2 {
		return part[:lineEnd+1]
	}
	return part
}
