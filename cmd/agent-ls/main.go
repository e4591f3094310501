// Agent-ls is a coding agent that runs as a language server, and that server's command line. This package only defines
// the subcommands and their flags, starting at rootCommand. Packages lsp and internal/terminal do the work.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"agent-ls/internal/text"
)

// version is stamped with -ldflags "-X main.version=...".
var version string

const (
	exitFailed = 1
	exitUsage  = 2

	signalGrace = time.Second
)

func main() {
	// Catching SIGPIPE turns a closed standard output into a write error, so that we can tidy up.
	// Ignoring it would do that too, but the commands that we start would inherit the setting.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(execute(untilSignal(), os.Args[1:]))
}

// untilSignal returns a context that ends at the first signal. A second signal kills the process, but only after
// signalGrace, because one signal can arrive twice when it is sent to both the process and its group.
func untilSignal() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(signalGrace, stop) })
	return ctx
}

// execute returns the exit status.
func execute(ctx context.Context, args []string) int {
	root := rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "agent-ls:", strings.TrimSpace(text.Printable(err.Error())))
	if _, failed := errors.AsType[failure](err); failed {
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
	return exitUsage
}

// failure marks an error that should exit with exitFailed. Every other error means wrong usage.
type failure struct{ error }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}
