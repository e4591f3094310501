package search

import (
	"context"
	"io/fs"
	"runtime"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"
)

const (
	maxWorkers   = 8
	itemsPerTask = 32
	// maxHeld is how many results may wait for their turn before the workers that produce them pause.
	maxHeld = 1024
)

// workerCount also raises GOMAXPROCS to two more than the number of workers. The goroutine that reads the editor's
// pipe holds one of those, and the other serves requests, which would otherwise wait up to 20 ms for the scheduler.
var workerCount = sync.OnceValue(func() int {
	processors := runtime.GOMAXPROCS(0)
	workers := min(processors, maxWorkers)
	if processors < workers+2 {
		runtime.GOMAXPROCS(workers + 2)
	}
	return workers
})

// Walk visits everything below the tree's Start but .git, concurrently and in no order.
func Walk(ctx context.Context, tree Tree, visit func(*Item)) error {
	w := walk[struct{}]{
		ignore: true,
		newVisitor: func(context.Context) visitor[struct{}] {
			return func(it *Item, _ func(struct{}) bool) {
				if !isGit(it.name) {
					visit(it)
				}
			}
		},
	}
	return w.run(ctx, []Tree{tree})
}

// Visit visits only the tree's Start, whatever its type.
func Visit(tree Tree, visit func(*Item)) error {
	it, err := newSource(tree, 0, false).start()
	if err != nil {
		return err
	}
	defer it.parent.release()
	visit(it)
	return nil
}

// A visitor turns an item into results. Once emit returns false the walk is over.
type visitor[T any] func(it *Item, emit func(T) bool)

// walk visits a tree in parallel, yet delivers the results in order. It keeps a linked list of tasks in the order of
// their results. Each worker takes the first task that is not taken. A task that reads a folder inserts the tasks for
// its entries right after itself. The results of the first task are delivered at once, and those of later tasks are
// held until it is their turn. So the workers stay near the front of the list, which bounds the number of open
// folders (maxWorkers × MaxDepth) and wastes little work when the walk stops early.
type walk[T any] struct {
	ignore      bool                  // whether ignore rules apply
	foldersOnly bool                  // whether Start must be a folder
	order       func(a, b dirent) int // the order of a folder's entries, or nil for any
	enters      func(*Item) bool      // whether to enter a folder, or nil to enter all
	// newVisitor is called once for each worker, with a context that ends when the walk does.
	newVisitor func(context.Context) visitor[T]
	// deliver gets the results one at a time and in order, and returns false to end the walk.
	deliver func(T) bool

	ctx  context.Context
	stop context.CancelFunc

	mu       sync.Mutex // guards all below, and the tasks' links, flags and results
	progress sync.Cond
	front    task[T] // a sentinel before the first task
	held     int     // results that wait for their turn
}

// task is either one folder to read, or up to itemsPerTask other entries of one folder to visit.
type task[T any] struct {
	prev, next  *task[T]
	items       []Item // of one folder
	enter       bool   // whether the one item is a folder to read
	taken, done bool
	results     []T
}

func byBytes(a, b dirent) int { return strings.Compare(a.name, b.name) }

func (w *walk[T]) run(ctx context.Context, trees []Tree) error {
	w.ctx, w.stop = context.WithCancel(ctx)
	defer w.stop()
	w.progress.L = &w.mu
	defer func() {
		for t := w.front.next; t != nil; t = t.next {
			if !t.taken {
				t.items[0].parent.release()
			}
		}
	}()
	last := &w.front
	for i, tree := range trees {
		var err error
		last, err = w.addTree(newSource(tree, i, w.ignore), last)
		if err != nil {
			return err
		}
	}
	var workers conc.WaitGroup
	for range workerCount() {
		workers.Go(w.work)
	}
	workers.Wait()
	return ctx.Err()
}

// addTree inserts a tree's first tasks after last, and returns the new last task.
func (w *walk[T]) addTree(s *source, last *task[T]) (*task[T], error) {
	it, err := s.start()
	if err != nil {
		return nil, err
	}
	if it.Type == TypeFile && !w.foldersOnly {
		return last.insert([]*task[T]{{items: []Item{*it}}}), nil
	}
	defer it.parent.release()
	var tasks []*task[T]
	err = ErrNotRegular
	if it.Type == TypeDirectory || w.foldersOnly {
		tasks, err = w.read(it)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: s.Start, Err: err}
	}
	return last.insert(tasks), nil
}

// read returns the tasks for a folder's entries.
func (w *walk[T]) read(it *Item) ([]*task[T], error) {
	f, err := it.enter()
	if err != nil {
		return nil, err
	}
	defer f.release()
	items, err := f.items(w.ctx, w.order)
	var tasks []*task[T]
	for i := range items {
		it := &items[i]
		enter := it.Type == TypeDirectory && !it.Ignored && !isGit(it.name) && (w.enters == nil || w.enters(it))
		if n := len(tasks); n > 0 && !enter && !tasks[n-1].enter && len(tasks[n-1].items) < itemsPerTask {
			tasks[n-1].items = tasks[n-1].items[:len(tasks[n-1].items)+1]
		} else {
			tasks = append(tasks, &task[T]{items: items[i : i+1], enter: enter})
		}
	}
	f.users.Add(int32(len(tasks)))
	return tasks, err
}

func (w *walk[T]) work() {
	defer func() {
		// This also runs after a panic, so that the other workers do not wait for ever.
		w.stop()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.progress.Broadcast()
	}()
	visit := w.newVisitor(w.ctx)
	t := w.next(nil, nil)
	emit := func(result T) bool { return w.emit(t, result) }
	for t != nil {
		t = w.next(t, w.do(t, visit, emit))
	}
}

// do runs a task, and returns the tasks for the entries of the folder that it read, if any.
func (w *walk[T]) do(t *task[T], visit visitor[T], emit func(T) bool) (added []*task[T]) {
	defer t.items[0].parent.release()
	if t.enter {
		added, t.items[0].Err = w.read(&t.items[0])
	}
	for i := 0; i < len(t.items) && w.ctx.Err() == nil; i++ {
		visit(&t.items[i], emit)
	}
	return added
}

// next finishes a task and takes another, or returns nil when the walk is over. Doing both under one lock ensures
// that the first task always has a worker, so that workers which are paused in emit will be woken.
func (w *walk[T]) next(finished *task[T], added []*task[T]) *task[T] {
	w.mu.Lock()
	defer w.mu.Unlock()
	if finished != nil {
		finished.insert(added)
		finished.done = true
		if len(finished.results) == 0 {
			finished.remove()
		}
		w.flush()
		w.progress.Broadcast()
	}
	for w.ctx.Err() == nil && w.front.next != nil {
		t := w.front.next
		for t != nil && t.taken {
			t = t.next
		}
		if t != nil {
			t.taken = true
			return t
		}
		w.progress.Wait()
	}
	return nil
}

// emit adds a result to a task. It pauses while too many results are held, unless the task is the first.
func (w *walk[T]) emit(t *task[T], result T) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.held >= maxHeld && t != w.front.next && w.ctx.Err() == nil {
		w.progress.Wait()
	}
	t.results = append(t.results, result)
	w.held++
	w.flush()
	return w.ctx.Err() == nil
}

// flush delivers the results at the front of the list, up to the first unfinished task. w.mu must be held.
func (w *walk[T]) flush() {
	for t := w.front.next; t != nil; t = t.next {
		for _, result := range t.results {
			if w.ctx.Err() == nil && !w.deliver(result) {
				w.stop()
			}
		}
		w.held -= len(t.results)
		t.results = t.results[:0]
		if !t.done {
			return
		}
		t.remove()
	}
}

// insert puts tasks after t and returns the last of them, or t if there are none.
func (t *task[T]) insert(tasks []*task[T]) *task[T] {
	for _, added := range tasks {
		added.prev, added.next = t, t.next
		if t.next != nil {
			t.next.prev = added
		}
		t.next, t = added, added
	}
	return t
}

func (t *task[T]) remove() {
	t.prev.next = t.next
	if t.next != nil {
		t.next.prev = t.prev
	}
}
