package session

import (
	"fmt"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/shell/background"
	"agent-ls/internal/workspace"
)

// ShellJobs lists the commands that run in the background and those that ended lately, oldest first.
func (s *Session) ShellJobs() (jobs []agentproto.ShellJob) {
	for _, job := range s.shellJobs.All() {
		job.Ports()
		described := describeShellJob(job)
		if path, err := job.SaveOutput(); err == nil {
			described.OutputURI = workspace.FileURI(path)
		}
		jobs = append(jobs, described)
	}
	return jobs
}

// RunningShellJobs lists the running ones with no I/O, so with the ports that were last seen and no OutputURI.
func (s *Session) RunningShellJobs() (jobs []agentproto.ShellJob) {
	for _, job := range s.shellJobs.All() {
		if job.IsRunning() {
			jobs = append(jobs, describeShellJob(job))
		}
	}
	return jobs
}

func describeShellJob(job *background.ShellJob) agentproto.ShellJob {
	described := agentproto.ShellJob{ID: job.ID, ConversationID: job.ConversationID, TurnID: job.Journal.TurnID(), Command: job.Line}
	if ending := job.Ending(); ending != nil {
		described.ExitCode = &ending.ExitCode
	} else {
		described.Running, described.Ports = true, job.KnownPorts()
	}
	return described
}

// StopShellJob stops a job, and returns once its changes can be undone. It is no error if the job has ended.
func (s *Session) StopShellJob(id string) error {
	job, err := s.findShellJob(id)
	if err == nil {
		job.Stop()
	}
	return err
}

// OpenShellJob returns the URL at which the user's browser reaches a job's port, or its lowest for 0.
func (s *Session) OpenShellJob(id string, port int) (url string, err error) {
	job, err := s.findShellJob(id)
	if err != nil {
		return "", err
	}
	url, err = job.Open(port)
	if err != nil {
		return "", shellJobNotFound(err.Error())
	}
	return url, nil
}

// ShellJobOutput returns the URI of a file with what a job has printed so far.
func (s *Session) ShellJobOutput(id string) (uri string, err error) {
	job, err := s.findShellJob(id)
	if err != nil {
		return "", err
	}
	path, err := job.SaveOutput()
	return workspace.FileURI(path), err
}

func (s *Session) findShellJob(id string) (*background.ShellJob, error) {
	if job := background.Find(s.shellJobs.All(), id); job != nil {
		return job, nil
	}
	return nil, shellJobNotFound(fmt.Sprintf("There is no job %.40q. List the jobs for their ids.", id))
}

func shellJobNotFound(message string) error {
	return &Error{Failure: agentproto.Failure{Reason: "notFound"}, Message: message}
}
