package history_test

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

func TestAConversationCatchesUpAfterAFullDisk(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{API: llmtest.Anthropic, Binary: testenv.Binary(t), Files: files{"todo.txt": "milk\n"}})
	// Past this size of a file, the server's writes fail halfway.
	limit := func(size uint64) {
		wantEqual(t, "prlimit", unix.Prlimit(d.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil), nil)
	}
	id, turns := d.say("", "first").ConversationID, 0
	for room := 0; room < 1500; room += 131 {
		limit(uint64(len(d.Disk(d.file(id))) + room))
		wantIn(t, notices(d.say(id, "full", reads("todo.txt"))), "could not be stored")
		limit(unix.RLIM_INFINITY)
		d.say(id, "free")
		turns++
	}

	d = d.restart()
	wantEqual(t, "notices", notices(d.say(id, "last")), "")
	wantEqual(t, "the history", d.heard(), "first|re: first|"+strings.Repeat("full|||re: full|free|re: free|", turns)+"last")
}
