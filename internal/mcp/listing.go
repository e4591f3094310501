package mcp

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sourcegraph/conc"
)

const (
	// maxListed bounds each of a server's lists of prompts, resources and resource templates.
	maxListed = 2000
	// listLife is how long such a list serves, as many servers never say that theirs has changed.
	listLife = 30 * time.Second
)

// listing holds a server's prompts or resources. They are asked for only when someone wants them, so that a server
// whose list is slow or broken still offers its tools.
type listing[T any] struct {
	changed atomic.Bool

	mu      sync.Mutex // guards the rest
	items   []T
	fetched time.Time
	problem string
}

type fetchFunc[T any] func(*server, context.Context, *sdk.ClientSession) ([]T, error)

// get returns the list of a running server, fetching it if it is old. what names its items, for a report.
func (l *listing[T]) get(ctx context.Context, s *server, what string, fetch fetchFunc[T]) []T {
	session := s.runningSession()
	l.mu.Lock()
	items, isFresh := l.items, time.Since(l.fetched) < listLife
	l.mu.Unlock()
	if session == nil || !l.changed.Swap(false) && isFresh {
		return items
	}
	limited, cancel := context.WithTimeout(ctx, s.limits.wait)
	defer cancel()
	items, err := fetch(s, limited, session)

	l.mu.Lock()
	defer l.mu.Unlock()
	if ctx.Err() != nil {
		l.changed.Store(true)
		return l.items
	}
	l.items, l.fetched, l.problem = items, time.Now(), ""
	if err != nil {
		l.problem = s.report("did not list all of its " + what + ": " + s.clean(err.Error()))
	}
	return items
}

func (l *listing[T]) lastProblem() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.problem
}

var errTooMany = fmt.Errorf("it has more than the limit of %d", maxListed)

func isUnknownMethod(err error) bool {
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	return refused && refusal.Code == jsonrpc.CodeMethodNotFound
}

// collect reads the pages of a list, and returns what it got before any error.
func collect[T any](pages iter.Seq2[*T, error]) (items []*T, err error) {
	count := 0
	for item, err := range pages {
		count++
		switch {
		case isUnknownMethod(err):
			return items, nil // Many servers announce resources, and have no templates.
		case err != nil:
			return items, err
		case count > maxListed:
			return items, errTooMany
		case item != nil:
			items = append(items, item)
		}
	}
	return items, nil
}

// fromAll starts the servers, and joins what each of them lists, in their order.
func fromAll[T any](ctx context.Context, p *Pool, servers []*server, list func(*server) []T) []T {
	p.start(ctx, servers)
	lists := make([][]T, len(servers))
	var tasks conc.WaitGroup
	for i, s := range servers {
		tasks.Go(func() { lists[i] = list(s) })
	}
	tasks.Wait()
	return slices.Concat(lists...)
}
