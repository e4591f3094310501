package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/json"
)

// patience is how long anything may take before the run gives up on it.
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
	// arrived is when its last byte was read, before any decoding.
	arrived time.Time
}

// client is a bare LSP client. Unlike package rpc it says when a message arrived,
// and still waits for the response to a request that it cancelled.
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

func spawn(cmd *exec.Cmd, handle handler) (*client, error) {
	c := &client{cmd: cmd, ended: make(chan struct{}), waiting: map[string]chan message{}}
	cmd.Stderr, cmd.WaitDelay = &c.log, time.Second
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	c.in, c.spawned = in, time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.reader.Go(func() { c.read(bufio.NewReaderSize(out, 64<<10), handle) })
	return c, nil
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
		if line, err = out.ReadString('\n'); err != nil {
			return msg, err
		}
		_, _ = fmt.Sscanf(line, "Content-Length: %d", &length) // other headers do not matter
	}
	body := make([]byte, length)
	if _, err = io.ReadFull(out, body); err != nil {
		return msg, err
	}
	msg.arrived = time.Now()
	err = json.Unmarshal(body, &msg)
	return msg, err
}

// write returns when the first byte went out. A failure shows as a response that never comes.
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

// request is one that has been sent.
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

func (c *client) await(r request) (message, error) {
	select {
	case msg := <-r.response:
		return msg, nil
	case <-c.ended:
		c.close()
		return message{}, fmt.Errorf("%s ended without answering %s: %s", c.cmd.Path, r.method, &c.log)
	case <-time.After(patience):
		return message{}, fmt.Errorf("%s got no answer within %s", r.method, patience)
	}
}

// finish decodes a request's result, and returns when it arrived.
func (c *client) finish(r request, result any) (time.Time, error) {
	msg, err := c.await(r)
	switch {
	case err != nil:
	case msg.Error != nil:
		err = fmt.Errorf("%s failed: %s", r.method, msg.Error.Message)
	case result != nil:
		err = json.Unmarshal(msg.Result, result)
	}
	return msg.arrived, err
}

func (c *client) call(method string, params, result any) (time.Duration, error) {
	r := c.send(method, params)
	arrived, err := c.finish(r, result)
	return arrived.Sub(r.sent), err
}

// close ends the input, as an editor does, and kills a server that stays.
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
