// Bench measures the release binary over stdio, and compares it with other programs. docs/performance.md has the
// method and the figures. Start at groups, which lists the measurements.
//
// Bench fails on a wrong answer, but never on a missed target, because times depend on the machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	only, binary, copilot string
	quick                 bool
}

// group is a set of measurements that share their setup.
type group struct {
	name    string
	measure func(*bench)
}

func groups() []group {
	return []group{
		{"start", measureStart}, {"idle", measureIdle}, {"deltas", measureDeltas}, {"step", measureStep},
		{"change", measureChange}, {"edit", measureEdit}, {"search", measureSearch}, {"find", measureFind},
		{"busy", measureBusy}, {"shell", measureShell}, {"copies", measureCopies}, {"completion", measureCompletion},
	}
}

func groupNames() (names []string) {
	for _, g := range groups() {
		names = append(names, g.name)
	}
	return names
}

func main() {
	var opts options
	home, _ := os.UserHomeDir()
	flag.StringVar(&opts.only, "only", "", "measure only these `groups`, of "+strings.Join(groupNames(), ","))
	flag.BoolVar(&opts.quick, "quick", false, "check the answers on small inputs, and judge no target")
	flag.StringVar(&opts.binary, "binary", "", "measure this `program` and do not build agent-ls")
	flag.StringVar(&opts.copilot, "copilot", filepath.Join(home, ".cache", "agent-ls-ci", "copilot"),
		"the `folder` where npm installed @github/copilot-language-server")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, opts, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, opts options, out io.Writer) error {
	chosen := groupNames()
	if opts.only != "" {
		chosen = strings.Split(opts.only, ",")
	}
	for _, name := range chosen {
		if !slices.Contains(groupNames(), name) {
			return fmt.Errorf("there is no group %q: choose from %s", name, strings.Join(groupNames(), ","))
		}
	}
	dir, err := os.MkdirTemp("", "agent-ls-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	b := &bench{options: opts, ctx: ctx, dir: dir, report: report{out: out, judged: !opts.quick}}
	if err := attempt(b.prepare); err != nil {
		return err
	}
	fmt.Fprintf(out, "%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	var failures []error
	for _, g := range groups() {
		if slices.Contains(chosen, g.name) && ctx.Err() == nil {
			fmt.Fprintf(out, "\n%s\n", g.name)
			if err := attempt(func() { g.measure(b) }); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", g.name, err))
			}
		}
	}
	b.printTotals()
	return errors.Join(append(failures, ctx.Err())...)
}
