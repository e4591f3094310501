package main

import (
	"bytes"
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

// wantText waits for a turn to end with this text, and returns how long the turn took.
func (c *client) wantText(turn request, want string) time.Duration {
	var result agentproto.ChatResult
	arrived := c.finish(turn, &result)
	require(result.Text == want && result.StopReason == agentproto.StopEnd,
		"the turn ended with %q and the text %.60q, not %.60q", result.StopReason, result.Text, want)
	return arrived.Sub(turn.sent)
}

func measureDeltas(b *bench) {
	dir := b.workspace(nil)
	for _, f := range formats() {
		b.deltaLatency(dir, f)
		b.deltaCost(dir, f)
	}
}

// deltaLatency pauses before each delta, as a real model does, so that the time includes waking the server.
func (b *bench) deltaLatency(dir string, f format) {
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
	handle := onText(func(_ string, arrived time.Time) { arrivals <- arrived })
	b.withModel(dir, f, reply, handle, func(c *client) {
		c.wantText(c.chat(), words(count))
		times := <-measured
		b.print(row{"a delta to the pipe, p99, " + f.api, times.percentile(99), "ms", 1,
			fmt.Sprintf("median %.2f ms", times.median())})
	})
}

// deltaCost compares the cost of a delta in a long stream with that in a stream a tenth as long. If the cost grew
// with the length of the text, the ratio would be 10.
func (b *bench) deltaCost(dir string, f format) {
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
	handle := onText(func(delta string, _ time.Time) { streamed.WriteString(delta) })
	b.withModel(dir, f, reply, handle, func(c *client) {
		turnOf := func(count int) func() time.Duration {
			want, stream := words(count), []byte(f.begin)
			for i := range count {
				stream = fmt.Appendf(stream, f.delta, word(i))
			}
			return func() time.Duration {
				streamed.Reset()
				streams <- string(stream) + f.end
				took := c.wantText(c.chat(), want)
				require(streamed.String() == want, "the streamed deltas are not those that the model sent")
				return took
			}
		}
		times := interleave(b.size(3, 1), turnOf(long), turnOf(long/10))
		inLong, inShort := times[0].median()*1000/float64(long), times[1].median()*1000/float64(long/10)
		b.print(row{"cost in a long stream, " + f.api, inLong / inShort, "x", 1.25,
			fmt.Sprintf("%.1f µs each of %d, %.1f µs each of %d", inLong, long, inShort, long/10)})
	})
}

// measureStep has the model read small files, then 500 KB of larger ones, then small ones again.
func measureStep(b *bench) {
	const fillers, fillerLines = 50, 200
	timed := b.size(31, 2)
	files := map[string]string{}
	steps := 2*timed + fillers
	for i := range steps {
		lines := 5
		if i >= timed && i < timed+fillers {
			lines = fillerLines
		}
		code := strings.Repeat("\tif err != nil { return fmt.Errorf(\"<%w>\", err) }\n", lines)
		files[fmt.Sprint(i, ".go")] = "// " + word(i) + "\n" + code
	}
	dir := b.workspace(files)
	for _, f := range formats() {
		var times samples
		var sent time.Time
		var size int
		step := make(chan int, 1) // holds the next step's number, and serves as a lock for the variables above
		step <- 0
		reply := func(e exchange) {
			i := <-step
			defer func() { step <- i + 1 }()
			size = len(e.body)
			if i > 0 {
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
		b.withModel(dir, f, reply, nil, func(c *client) {
			c.wantText(c.chat(), "Done.")
			<-step
			require(size >= 500_000, "the last request has only %d bytes, so results were cut or dropped", size)
			b.print(row{"a step, " + f.api, times[:timed].median(), "ms", 5, ""})
			b.print(row{"a step with 500 KB, " + f.api, times[timed+fillers:].median(), "ms", 20,
				fmt.Sprintf("the last request has %d KB", size/1000)})
		})
	}
}
