package session

import (
	"context"
	"slices"
	"sync"
)

// Progress shows the user that a job is running.
type Progress interface {
	// Report says what the job is doing now.
	Report(message string)
	End()
}

// Job is work that the user can see and stop: a turn, a compaction or one call of a tool.
type Job struct {
	Progress Progress

	session *Session
	ctx     context.Context
	cancel  context.CancelFunc
	ending  sync.Once
}

type jobs struct {
	mu      sync.Mutex
	running []*Job
}

// StartJob starts a job that is cancelled with ctx or with the session. With a nil progress, the front end
// is asked for one. The caller must call End.
func (s *Session) StartJob(ctx context.Context, progress Progress) *Job {
	if progress == nil {
		progress = s.frontend.NewProgress()
	}
	job := &Job{Progress: progress, session: s}
	job.ctx, job.cancel = s.bound(ctx)
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	s.jobs.running = append(s.jobs.running, job)
	return job
}

// Jobs lists the jobs that have not ended.
func (s *Session) Jobs() []*Job {
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	return slices.Clone(s.jobs.running)
}

// Context ends when the job is cancelled or has ended.
func (j *Job) Context() context.Context { return j.ctx }

// Cancel asks the job's work to stop.
func (j *Job) Cancel() { j.cancel() }

// End says that the work is over. It may be called more than once.
func (j *Job) End() {
	j.ending.Do(func() {
		j.cancel()
		all := &j.session.jobs
		all.mu.Lock()
		all.running = slices.DeleteFunc(all.running, func(other *Job) bool { return other == j })
		all.mu.Unlock()
		j.Progress.End()
	})
}
