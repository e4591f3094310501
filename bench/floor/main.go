// Floor answers one LSP request and does nothing else. No Go server can start sooner.
package main

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
)

func main() {
	const answer = `{"jsonrpc":"2.0","id":1,"result":{"capabilities":{}}}`
	in := bufio.NewReader(os.Stdin)
	header, _ := in.ReadString('\n')
	length, _ := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, "Content-Length:")))
	if _, err := in.Discard(len("\r\n") + length); err != nil {
		os.Exit(1)
	}
	_, _ = os.Stdout.WriteString("Content-Length: " + strconv.Itoa(len(answer)) + "\r\n\r\n" + answer)
	_, _ = io.Copy(io.Discard, in)
}
