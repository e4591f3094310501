package chat

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"go.lsp.dev/uri"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/paint"
)

// jobInterval is how often we ask whether a job has ended, which the server does not announce.
const jobInterval = 2 * time.Second

func (a *app) runningJobs() (n int) {
	for _, job := range a.jobs {
		if job.Running {
			n++
		}
	}
	return n
}

func (a *app) refreshJobs() {
	request(a, agentproto.MethodListShellJobs, nil, func(listed agentproto.ListShellJobsResult) {
		a.jobs = listed.Jobs
		if a.runningJobs() > 0 && !a.watchingJobs {
			a.watchingJobs = true
			a.after(jobInterval, func() {
				a.watchingJobs = false
				a.refreshJobs()
			})
		}
	})
}

func (a *app) pickJob() {
	request(a, agentproto.MethodListShellJobs, nil, func(listed agentproto.ListShellJobsResult) {
		if len(listed.Jobs) == 0 {
			a.say(paint.Dim, "There are no background jobs.")
			return
		}
		var choices []choice
		for _, job := range slices.Backward(listed.Jobs) {
			choices = append(choices, choice{job.Command, jobState(job), func() { a.tend(job) }})
		}
		a.choose("Background jobs", choices)
	})
}

func jobState(job agentproto.ShellJob) string {
	switch {
	case job.Running:
		return "running"
	case job.ExitCode == nil || *job.ExitCode < 0:
		return "stopped"
	}
	return fmt.Sprintf("exit code %d", *job.ExitCode)
}

func (a *app) tend(job agentproto.ShellJob) {
	choices := []choice{{label: "Show its output", pick: func() { a.showJobOutput(job) }}}
	if job.Running {
		for _, port := range job.Ports {
			choices = append(choices, choice{label: fmt.Sprintf("Open port %d", port), pick: func() {
				request(a, agentproto.MethodOpenShellJob, agentproto.OpenShellJobParams{ID: job.ID, Port: port},
					func(opened agentproto.OpenShellJobResult) { a.say(paint.Normal, "Open "+opened.URL) })
			}})
		}
		choices = append(choices, choice{label: "Stop it", pick: func() {
			request(a, agentproto.MethodStopShellJob, agentproto.StopShellJobParams{ID: job.ID}, func(any) {
				a.say(paint.Dim, "Stopped "+job.Command)
				a.refreshJobs()
			})
		}})
	}
	a.choose(job.Command, choices)
}

func (a *app) showJobOutput(job agentproto.ShellJob) {
	var output []byte
	file, err := uri.Parse(job.OutputURI)
	if err == nil {
		output, err = readEnd(file.FsPath())
	}
	if err != nil {
		a.say(paint.Red, "The job's output cannot be read: "+err.Error())
		return
	}
	a.printOutput(output)
}

func readEnd(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, max(size-keptOutputBytes, 0), keptOutputBytes))
}
