// Package background keeps the commands that go on after the call that started them, such as a development server.
// The model and the user know them as jobs. In code they are shell jobs, since a session's Job is other work.
//
// Start with [Table]. shelljob.go has one job, and forward.go lets the user's browser reach its ports.
package background

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

const (
	// MaxRunning bounds the jobs that run at once.
	MaxRunning = 16
	// maxEnded is how many of the jobs that have ended are remembered.
	maxEnded = 32
)

// Table holds the jobs of one server. Its zero value is ready, and it is safe for concurrent use.
type Table struct {
	mu      sync.Mutex
	jobs    []*ShellJob // oldest first
	started int
	closed  bool

	loopbacks loopbacks
}

// Start starts a job, and returns once its command runs or has failed to start. ctx bounds only that wait.
func (t *Table) Start(ctx context.Context, spec Spec) (*ShellJob, error) {
	job, err := t.add(spec)
	if err != nil {
		return nil, err
	}
	go job.run(&t.loopbacks) // Stop and Close wait for it.
	select {
	case <-job.console.Started():
	case <-job.done:
	case <-ctx.Done():
		job.Stop()
		return nil, ctx.Err()
	}
	return job, nil
}

func (t *Table) add(spec Spec) (*ShellJob, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ended := slices.DeleteFunc(slices.Clone(t.jobs), (*ShellJob).IsRunning)
	switch {
	case t.closed:
		return nil, context.Canceled
	case len(t.jobs)-len(ended) >= MaxRunning:
		return nil, fmt.Errorf("The limit of %d jobs is already running. Stop one, or ask the user to.", MaxRunning)
	}
	forgotten := ended[:max(len(ended)-maxEnded, 0)]
	t.jobs = slices.DeleteFunc(t.jobs, func(job *ShellJob) bool { return slices.Contains(forgotten, job) })
	t.started++
	job := newShellJob(fmt.Sprint("job", t.started), spec)
	t.jobs = append(t.jobs, job)
	return job, nil
}

// All returns the jobs that run and those that ended lately, oldest first.
func (t *Table) All() []*ShellJob {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.jobs)
}

func (t *Table) of(conversationID string) []*ShellJob {
	return slices.DeleteFunc(t.All(), func(job *ShellJob) bool { return job.ConversationID != conversationID })
}

// Find returns the job with an id, or nil.
func Find(jobs []*ShellJob, id string) *ShellJob {
	if i := slices.IndexFunc(jobs, func(job *ShellJob) bool { return job.ID == id }); i >= 0 {
		return jobs[i]
	}
	return nil
}

// Forget stops a conversation's jobs, and takes them out of the table.
func (t *Table) Forget(conversationID string) {
	own := t.of(conversationID)
	stopAll(own)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs = slices.DeleteFunc(t.jobs, func(job *ShellJob) bool { return slices.Contains(own, job) })
}

// Close stops every job, but for those that are to outlive this process, and waits until their changes are journaled.
func (t *Table) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	stopAll(slices.DeleteFunc(t.All(), func(job *ShellJob) bool { return job.OutlivesUs }))
}

// stopAll stops jobs side by side.
func stopAll(jobs []*ShellJob) {
	for _, job := range jobs {
		job.cancel()
	}
	for _, job := range jobs {
		<-job.done
	}
}
