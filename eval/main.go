// Eval gives coding tasks to the built agent-ls binary and a model, grades the results with each task's tests, and
// reports how many were solved. docs/evaluation.md has the method and the figures. Start at runner.attempt, which is
// the life of one task.
//
// Eval fails where a task could not be tried, but never because the model did not solve one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const usage = `Usage:
  go run ./eval [flags] FOLDER     try the tasks under FOLDER, such as eval/tasks
  go run ./eval -report RUN        print the report of a run's folder again
  go run ./eval -compare RUN RUN   compare two runs on the tasks that both tried

Flags:
`

// errUsage means that the command line was wrong, and that its fault has been printed.
var errUsage = errors.New("wrong usage")

type options struct {
	model, runFlags, settings, binary, out, only string
	jobs                                         int
	timeout                                      time.Duration
	prices                                       *prices
	report, compare                              bool
	folders                                      []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	switch {
	case errors.Is(err, errUsage):
		os.Exit(2)
	case err != nil && !errors.Is(err, flag.ErrHelp):
		fmt.Fprintln(os.Stderr, "eval:", err)
		os.Exit(1)
	}
}

// run writes the report to stdout, and a line for each finished task to stderr.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	opts, err := parseOptions(args, stderr)
	if err != nil {
		return err
	}
	if !opts.report && !opts.compare {
		return evaluate(ctx, opts, stdout, stderr)
	}
	var runs []*record
	for _, folder := range opts.folders {
		loaded, err := loadRecord(folder)
		if err != nil {
			return err
		}
		if opts.prices != nil {
			loaded.Prices = opts.prices
		}
		runs = append(runs, loaded)
	}
	if opts.compare {
		return printComparison(stdout, runs[0], runs[1])
	}
	return printReport(stdout, runs[0])
}

func parseOptions(args []string, stderr io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("eval", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	flags.StringVar(&opts.model, "model", "", "the model, as `provider/name`")
	flags.StringVar(&opts.runFlags, "flags", "--auto", "the `flags` of agent-ls run that say what it may do unasked")
	flags.StringVar(&opts.settings, "settings", "", "use this `file` in place of your config.toml")
	flags.StringVar(&opts.binary, "binary", "", "run this `program` and do not build agent-ls")
	flags.StringVar(&opts.out, "out", "", "keep the run in this `folder`, or resume it there (default eval-results/MODEL)")
	flags.StringVar(&opts.only, "only", "", "try only the tasks whose names match this regular `expression`")
	flags.IntVar(&opts.jobs, "jobs", 4, "how many tasks to try at once")
	flags.DurationVar(&opts.timeout, "timeout", 15*time.Minute, "the agent's time for one task")
	flags.Func("prices", "US dollars for a million tokens, as `INPUT,OUTPUT[,CACHED]`, where agent-ls reports no cost",
		func(value string) (err error) {
			opts.prices, err = parsePrices(value)
			return err
		})
	flags.BoolVar(&opts.report, "report", false, "print the report of a run")
	flags.BoolVar(&opts.compare, "compare", false, "compare two runs")
	// The flag package stops at the first folder, so parsing goes on after each.
	for ; ; args = flags.Args()[1:] {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return opts, err
		} else if err != nil {
			return opts, errUsage
		}
		if flags.NArg() == 0 {
			break
		}
		opts.folders = append(opts.folders, flags.Arg(0))
	}
	if fault := opts.fault(); fault != "" {
		fmt.Fprintln(stderr, fault)
		flags.Usage()
		return opts, errUsage
	}
	return opts, nil
}

// fault says what is wrong with the options, if anything is.
func (o options) fault() string {
	switch {
	case o.report && o.compare:
		return "Choose -report or -compare."
	case o.compare && len(o.folders) != 2:
		return "-compare needs the folders of two runs."
	case !o.compare && len(o.folders) != 1:
		return "Name one folder."
	case o.report || o.compare:
		return ""
	case o.model == "":
		return "Name the model to measure, as in -model ollama/qwen3."
	case o.jobs < 1 || o.timeout <= 0:
		return "-jobs and -timeout must be above zero."
	}
	return ""
}
