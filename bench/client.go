package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/json"
)

// patience is how long the client waits for a response.
const patience = 2 * time.Minute

type object = map[string]any

type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct {
		Code    int
		Message string
	}
	// arrived is when the last byte was read, before any decoding.
	arrived time.Time
}

// client is a minimal LSP client. Unlike package rpc, it records when each message arrived, and it still waits for
// the response to a request that it has cancelled.
type client struct {
	cmd     *exec.Cmd
	log     bytes.Buffer
	spawned time.Time
	reader  conc.WaitGroup
	ended   chan struct{}

	writing sync.Mutex
	in      io.WriteCloser

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan message
}

// handler gets the server's requests and notifications in order, and returns a request's result.
type handler func(*client, message) any

func spawn(cmd *exec.Cmd, handle handler) *client {
	c := &client{cmd: cmd, ended: make(chan struct{}), waiting: map[string]chan message{}}
	cmd.Stderr, cmd.WaitDelay = &c.log, time.Second
	c.in = must(cmd.StdinPipe())
	out := must(cmd.StdoutPipe())
	c.spawned = time.Now()
	check(cmd.Start())
	c.reader.Go(func() { c.read(bufio.NewReaderSize(out, 64<<10), handle) })
	return c
}

func (c *client) read(out *bufio.Reader, handle handler) {
	defer close(c.ended)
	for {
		msg, err := readMessage(out)
		if err != nil {
			return
		}
		if msg.Method == "" {
			c.mu.Lock()
			if response := c.waiting[string(msg.ID)]; response != nil {
				response <- msg
				delete(c.waiting, string(msg.ID))
			}
			c.mu.Unlock()
			continue
		}
		var result any
		if handle != nil {
			result = handle(c, msg)
		}
		if msg.ID != nil {
			c.write(object{"id": msg.ID, "result": result})
		}
	}
}

func readMessage(out *bufio.Reader) (msg message, err error) {
	var length uint32
	for line := ""; line != "\r\n"; {
		line, err = out.ReadString('\n')
		if err != nil {
			return msg, err
		}
		_, _ = fmt.Sscanf(line, "Content-Length: %d", &length) // other headers do not matter
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(out, body); err != nil {
		return msg, err
	}
	msg.arrived = time.Now()
	err = json.Unmarshal(body, &msg)
	return msg, err
}

// write sends a message, and returns the time just before its first byte went out. A failed write shows up later, as
// a response that never comes.
func (c *client) write(msg object) time.Time {
	msg["jsonrpc"] = "2.0"
	body, _ := json.Marshal(msg)
	frame := fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(body), body)
	c.writing.Lock()
	defer c.writing.Unlock()
	sent := time.Now()
	_, _ = c.in.Write(frame)
	return sent
}

func (c *client) notify(method string, params any) time.Time {
	return c.write(object{"method": method, "params": params})
}

// request is a request that has been sent.
type request struct {
	id       int
	method   string
	sent     time.Time
	response chan message
}

func (c *client) send(method string, params any) request {
	c.mu.Lock()
	c.lastID++
	r := request{id: c.lastID, method: method, response: make(chan message, 1)}
	c.waiting[fmt.Sprint(r.id)] = r.response
	c.mu.Unlock()
	r.sent = c.write(object{"id": r.id, "method": method, "params": params})
	return r
}

// await returns the response to a request, which may be an error response.
func (c *client) await(r request) (response message) {
	select {
	case response = <-r.response:
	case <-c.ended:
		c.close()
		check(fmt.Errorf("%s ended without answering %s: %s", c.cmd.Path, r.method, &c.log))
	case <-time.After(patience):
		check(fmt.Errorf("%s got no answer within %s", r.method, patience))
	}
	return response
}

// finish waits for a request to succeed, decodes its result unless result is nil, and returns when it arrived.
func (c *client) finish(r request, result any) time.Time {
	response := c.await(r)
	require(response.Error == nil, "%s failed: %+v", r.method, response.Error)
	if result != nil {
		check(json.Unmarshal(response.Result, result))
	}
	return response.arrived
}

// call sends a request, decodes its result, and returns how long the server took.
func (c *client) call(method string, params, result any) time.Duration {
	r := c.send(method, params)
	return c.finish(r, result).Sub(r.sent)
}

// close closes the server's input, as an editor does, and kills the server if it does not exit.
func (c *client) close() {
	_ = c.in.Close()
	select {
	case <-c.ended:
	case <-time.After(time.Second):
		_ = c.cmd.Process.Kill()
	}
	_ = c.cmd.Wait()
	c.reader.Wait()
}
