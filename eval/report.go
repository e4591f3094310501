package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"agent-ls/internal/text"
)

// measure is one quantity of a result. A quantity that is not known is left out of every sum, and never counts as 0.
type measure struct {
	name, format string
	of           func(result, *prices) (value float64, known bool)
}

var measures = []measure{
	{"steps", "%.0f", func(r result, _ *prices) (float64, bool) { return float64(r.Steps), true }},
	{"tokens in", "%.0f", tokens(func(u tokenUsage) int { return u.InputTokens })},
	{"cached", "%.0f", tokens(func(u tokenUsage) int { return u.CachedTokens })},
	{"tokens out", "%.0f", tokens(func(u tokenUsage) int { return u.OutputTokens })},
	{"cost", "$%.4f", func(r result, p *prices) (float64, bool) { return p.costOf(r.Usage) }},
	{"seconds", "%.0f", func(r result, _ *prices) (float64, bool) { return r.Seconds, true }},
	{"questions", "%.0f", func(r result, _ *prices) (float64, bool) { return float64(r.Questions), true }},
	{"calls", "%.0f", func(r result, _ *prices) (float64, bool) { return float64(r.Calls), true }},
	{"failed calls", "%.0f", func(r result, _ *prices) (float64, bool) { return float64(len(r.Failures)), true }},
}

func tokens(pick func(tokenUsage) int) func(result, *prices) (float64, bool) {
	return func(r result, _ *prices) (float64, bool) {
		if r.Usage == nil {
			return 0, false
		}
		return float64(pick(*r.Usage)), true
	}
}

// total formats the sum over some results. It is "-" if no value is known, and a lower bound if only some are.
func (m measure) total(results []result, p *prices) string {
	sum, counted := 0.0, 0
	for _, r := range results {
		if value, known := m.of(r, p); known {
			sum += value
			counted++
		}
	}
	switch counted {
	case 0:
		return "-"
	case len(results):
		return fmt.Sprintf(m.format, sum)
	}
	return ">=" + fmt.Sprintf(m.format, sum)
}

// printReport prints a row for each task, their totals, the failed calls by cause, and the rate.
func printReport(out io.Writer, run *record) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, run.Subject)
	for _, r := range run.results {
		if r.Verdict == passesUntouched {
			fmt.Fprintf(table, "Left out, as it passes untouched: %s\n", r.Task)
		}
	}
	tried := run.tried()
	if len(tried) == 0 {
		fmt.Fprintln(table, "No task was tried.")
		return table.Flush()
	}
	printRow := func(start string, cell func(measure) string) {
		for _, m := range measures {
			start += "\t" + cell(m)
		}
		fmt.Fprintln(table, start)
	}
	printRow("\ntask\tverdict\tending", func(m measure) string { return m.name })
	for _, r := range tried {
		printRow(r.Task+"\t"+r.Verdict+"\t"+r.Ending, func(m measure) string { return m.total([]result{r}, run.Prices) })
	}
	printRow("total\t\t", func(m measure) string { return m.total(tried, run.Prices) })
	printCauses(table, tried)
	fmt.Fprintf(table, "\nSolved %s\n", rate(tried))
	return table.Flush()
}

// printComparison sets two runs side by side. Only the tasks that both tried count.
func printComparison(out io.Writer, first, second *record) error {
	var ofFirst, ofSecond []result
	var onlyFirst, onlySecond []string
	for _, a := range first.tried() {
		b := second.find(a.Task)
		if b == nil || b.Verdict == passesUntouched {
			continue
		}
		ofFirst, ofSecond = append(ofFirst, a), append(ofSecond, *b)
		if a.Verdict == solved && b.Verdict != solved {
			onlyFirst = append(onlyFirst, a.Task)
		} else if b.Verdict == solved && a.Verdict != solved {
			onlySecond = append(onlySecond, a.Task)
		}
	}
	if len(ofFirst) == 0 {
		return errors.New("the two runs have tried no task in common")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "A: %s\nB: %s\n", first.Subject, second.Subject)
	fmt.Fprintf(table, "Both tried %d tasks, of A's %d and B's %d.\n", len(ofFirst), len(first.tried()), len(second.tried()))
	fmt.Fprintf(table, "\n\tA\tB\nsolved\t%s\t%s\n", rate(ofFirst), rate(ofSecond))
	for _, m := range measures {
		fmt.Fprintf(table, "%s\t%s\t%s\n", m.name, m.total(ofFirst, first.Prices), m.total(ofSecond, second.Prices))
	}
	printCauses(table, ofFirst, ofSecond)
	fmt.Fprintf(table, "\nOnly A solved: %s\n", cmp.Or(strings.Join(onlyFirst, ", "), "none"))
	fmt.Fprintf(table, "Only B solved: %s\n", cmp.Or(strings.Join(onlySecond, ", "), "none"))
	p := signTest(len(onlyFirst), len(onlySecond))
	meaning := "The difference could be chance"
	if p < 0.05 {
		meaning = "The difference is unlikely to be chance"
	}
	fmt.Fprintf(table, "%s (p = %.2g, McNemar's exact test).\n", meaning, p)
	return table.Flush()
}

// printCauses counts the failed calls by cause, with a column for each run and the most common cause first.
func printCauses(table io.Writer, runs ...[]result) {
	overall, byRun := map[string]int{}, make([]map[string]int, len(runs))
	for i, results := range runs {
		byRun[i] = map[string]int{}
		for _, r := range results {
			for _, f := range r.Failures {
				overall[f.Cause]++
				byRun[i][f.Cause]++
			}
		}
	}
	if len(overall) > 0 {
		fmt.Fprintln(table, "\nFailed calls by cause:")
	}
	mostFirst := func(a, b string) int { return cmp.Or(overall[b]-overall[a], strings.Compare(a, b)) }
	for _, cause := range slices.SortedFunc(maps.Keys(overall), mostFirst) {
		// A model can put anything in a tool's name.
		fmt.Fprint(table, "  ", text.Printable(strings.Join(strings.Fields(cause), " ")))
		for _, counts := range byRun {
			fmt.Fprintf(table, "\t%d", counts[cause])
		}
		fmt.Fprintln(table)
	}
}

func rate(results []result) string {
	count := 0
	for _, r := range results {
		if r.Verdict == solved {
			count++
		}
	}
	low, high := wilsonInterval(count, len(results))
	return fmt.Sprintf("%d of %d: %.0f%% (95%% interval %.0f%% to %.0f%%)",
		count, len(results), 100*float64(count)/float64(len(results)), 100*low, 100*high)
}
