package lsp

import (
	"context"
	"fmt"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
)

func (s *server) listShellJobs(context.Context, none) (any, error) {
	return agentproto.ListShellJobsResult{Jobs: s.session.ShellJobs()}, nil
}

func (s *server) stopShellJob(_ context.Context, params agentproto.StopShellJobParams) (any, error) {
	if err := required("id", params.ID); err != nil {
		return nil, err
	}
	return nil, s.session.StopShellJob(params.ID)
}

func (s *server) openShellJob(_ context.Context, params agentproto.OpenShellJobParams) (any, error) {
	if err := required("id", params.ID); err != nil {
		return nil, err
	}
	url, err := s.session.OpenShellJob(params.ID, params.Port)
	return agentproto.OpenShellJobResult{URL: url}, err
}

// shellJobActions offers what the user can do with each command that runs in the background.
func (s *server) shellJobActions() (menu []action) {
	for _, job := range s.session.RunningShellJobs() {
		name, args := fmt.Sprintf("%s (%s)", job.ID, shorten(job.Command)), commandArgs{Job: job.ID}
		for _, port := range job.Ports {
			title := fmt.Sprintf("Open port %d of %s in the browser", port, name)
			menu = append(menu, action{title: title, command: commandOpenShellJob, args: commandArgs{Job: job.ID, Port: port}})
		}
		// The job may have opened a port since they were last looked up.
		if len(job.Ports) == 0 {
			menu = append(menu, action{title: "Open " + name + " in the browser", command: commandOpenShellJob, args: args})
		}
		menu = append(menu,
			action{title: "Show the output of " + name, command: commandShowShellJob, args: args},
			action{title: "Stop " + name, command: commandStopShellJob, args: args})
	}
	return menu
}

func (s *server) stopShellJobCommand(args commandArgs) error {
	err := s.session.StopShellJob(args.Job)
	if err == nil {
		s.Tell(session.LevelInfo, "Stopped "+args.Job+".")
	}
	return err
}

func (s *server) showShellJobCommand(args commandArgs) error {
	output, err := s.session.ShellJobOutput(args.Job)
	if err == nil && !s.Show(s.session.Context(), output, nil) {
		s.Tell(session.LevelInfo, "The output of "+args.Job+" is in "+output)
	}
	return err
}

// openShellJobCommand also shows the URL, as not every editor can start a browser.
func (s *server) openShellJobCommand(args commandArgs) error {
	url, err := s.session.OpenShellJob(args.Job, args.Port)
	if err != nil {
		return err
	}
	s.Tell(session.LevelInfo, args.Job+" is at "+url)
	ctx, cancel := context.WithTimeout(s.session.Context(), displayTimeout)
	defer cancel()
	_ = s.conn.Call(ctx, protocol.MethodWindowShowDocument, &protocol.ShowDocumentParams{URI: uri.URI(url), External: new(true)}, nil)
	return nil
}
