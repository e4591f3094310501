package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
)

func word(i int) string { return fmt.Sprintf("w%06d ", i) }

func words(n int) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(word(i))
	}
	return all.String()
}

// wantText waits for a turn, and returns how long it took.
func (c *client) wantText(turn request, want string) (time.Duration, error) {
	var result agentproto.ChatResult
	arrived, err := c.finish(turn, &result)
	if err == nil && (result.Text != want || result.StopReason != agentproto.StopEnd) {
		err = fmt.Errorf("the turn ended with %q and the text %.60q, not %.60q", result.StopReason, result.Text, want)
	}
	return arrived.Sub(turn.sent), err
}

func measureDeltas(b *bench) error {
	dir, err := b.workspace(nil)
	for _, f := range formats() {
		if err == nil {
			err = errors.Join(b.deltaLatency(dir, f), b.deltaCost(dir, f))
		}
	}
	return err
}

// deltaLatency sends each delta to a server that has gone back to sleep, as a real model does.
func (b *bench) deltaLatency(dir string, f format) error {
	count := b.size(2000, 5)
	arrivals, measured := make(chan time.Time, count), make(chan samples, 1)
	reply := func(e exchange) {
		var times samples
		e.send(f.begin)
		for i := range count {
			time.Sleep(time.Millisecond)
			sent := e.send(fmt.Sprintf(f.delta, word(i)))
			select {
			case arrived := <-arrivals:
				times.add(arrived.Sub(sent))
			case <-e.left:
				return
			}
		}
		measured <- times
		e.send(f.end)
	}
	return b.withModel(dir, f, reply, onText(func(_ string, arrived time.Time) { arrivals <- arrived }), func(c *client) error {
		if _, err := c.wantText(c.chat(), words(count)); err != nil {
			return err
		}
		times := <-measured
		b.print(row{"a delta to the pipe, p99, " + f.api, times.percentile(99), "ms", 1, fmt.Sprintf("median %.2f ms", times.median())})
		return nil
	})
}

// deltaCost compares a long stream with one a tenth as long. A cost that grew with the text would give 10.
func (b *bench) deltaCost(dir string, f format) error {
	long := b.size(100_000, 100)
	streams := make(chan string, 1)
	var streamed strings.Builder
	reply := func(e exchange) {
		select {
		case stream := <-streams:
			e.send(stream)
		case <-e.left:
		}
	}
	return b.withModel(dir, f, reply, onText(func(delta string, _ time.Time) { streamed.WriteString(delta) }), func(c *client) error {
		turnOf := func(count int) func() (time.Duration, error) {
			want, stream := words(count), []byte(f.begin)
			for i := range count {
				stream = fmt.Appendf(stream, f.delta, word(i))
			}
			return func() (time.Duration, error) {
				streamed.Reset()
				streams <- string(stream) + f.end
				took, err := c.wantText(c.chat(), want)
				if err == nil && streamed.String() != want {
					err = errors.New("the streamed deltas are not those that the model sent")
				}
				return took, err
			}
		}
		times, err := inTurn(b.size(3, 1), turnOf(long), turnOf(long/10))
		if err == nil {
			each, eachOfFew := times[0].median()*1000/float64(long), times[1].median()*1000/float64(long/10)
			b.print(row{"cost in a long stream, " + f.api, each / eachOfFew, "x", 1.25,
				fmt.Sprintf("%.1f µs each of %d, %.1f µs each of %d", each, long, eachOfFew, long/10)})
		}
		return err
	})
}

// measureStep has the model read small files, then 500 KB of larger ones, then small ones again.
func measureStep(b *bench) error {
	const fillers, fillerLines = 50, 200
	timed := b.size(31, 2)
	files := map[string]string{}
	steps := 2*timed + fillers
	for i := range steps {
		lines := 5
		if i >= timed && i < timed+fillers {
			lines = fillerLines
		}
		files[fmt.Sprint(i, ".go")] = "// " + word(i) + "\n" + strings.Repeat("\tif err != nil { return fmt.Errorf(\"<%w>\", err) }\n", lines)
	}
	dir, err := b.workspace(files)
	for _, f := range formats() {
		if err != nil {
			break
		}
		var times samples
		var sent time.Time
		var size int
		step := make(chan int, 1) // also orders the handlers' use of the variables above
		step <- 0
		reply := func(e exchange) {
			i := <-step
			defer func() { step <- i + 1 }()
			if size = len(e.body); i > 0 {
				times.add(e.arrived.Sub(sent))
			}
			switch {
			case i > 0 && (!bytes.Contains(e.body, []byte(word(0))) || !bytes.Contains(e.body, []byte(word(i-1)))):
				e.send(f.begin + fmt.Sprintf(f.delta, "A result is missing.") + f.end)
			case i == steps:
				e.send(f.begin + fmt.Sprintf(f.delta, "Done.") + f.end)
			default:
				sent = e.send(fmt.Sprintf(f.read, fmt.Sprint("call_", i), fmt.Sprint(i, ".go")))
			}
		}
		err = b.withModel(dir, f, reply, nil, func(c *client) error {
			if _, err := c.wantText(c.chat(), "Done."); err != nil {
				return err
			}
			if <-step; size < 500_000 {
				return fmt.Errorf("the last request has only %d bytes, so results were cut or dropped", size)
			}
			b.print(row{"a step, " + f.api, times[:timed].median(), "ms", 5, ""})
			b.print(row{"a step with 500 KB, " + f.api, times[timed+fillers:].median(), "ms", 20, fmt.Sprintf("the last request has %d KB", size/1000)})
			return nil
		})
	}
	return err
}
