package history_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func TestAFileTornAnywhereGoesOn(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		d := withTodo(t, api)
		id := d.say("", "one", reads("todo.txt").Calls("file_read", args{"path": "none"})).ConversationID
		whole, start := d.Disk(d.file(id)), 0
		for line := range strings.Lines(whole) {
			for _, end := range []int{start, start + len(line)/2, start + len(line) - 1} {
				d.WriteDisk(d.file(id), whole[:end])
				for _, server := range []desk{d, d.another()} {
					wantEqual(t, "notices", notices(server.say(id, "two")), "")
				}
				outline := d.outline(id)
				wantEqual(t, "results in "+outline, strings.Count(outline, "toolResult"), strings.Count(outline, "toolCall"))
				wantEqual(t, "ends in "+outline, strings.Count(outline, "done"), strings.Count(outline, "start"))
				d.wantGrownFrom(d.file(id), whole[:end])
			}
			start += len(line)
		}
	})
}

func TestADamagedLineCostsOnlyItself(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		d := withTodo(t, api)
		id := d.say("", "one", reads("todo.txt")).ConversationID
		d.say(id, "two", reads("todo.txt"))
		lines := slices.Collect(strings.Lines(d.Disk(d.file(id))))
		for i, line := range lines {
			damaged := strings.Join(lines[:i], "") + "\x00\xff" + line[2:] + strings.Join(lines[i+1:], "")
			d.WriteDisk(d.file(id), damaged)
			server := d.another()

			wantEqual(t, "the title", server.titles(), "one")
			outline := server.outline(id)
			wantIn(t, outline, "start one", "start two", "damaged: 1 of its lines")
			wantIn(t, notices(server.say(id, "three")), "damaged", d.file(id))

			for _, text := range []string{"one", "re: one", "two", "re: two"} {
				if !strings.Contains(line, `"text":"`+text+`"`) {
					wantIn(t, d.heard(), text)
				}
			}
			d.wantGrownFrom(d.file(id), damaged)
		}
	})
}

func TestAFileOfGarbageSparesTheOthers(t *testing.T) {
	d := withTodo(t, "")
	sound, ruined := d.say("", "sound").ConversationID, d.say("", "ruined").ConversationID
	garbage := strings.Repeat("\x00\xfe garbage\n[1]\nnull\n", 100)
	d.WriteDisk(d.file(ruined), garbage)
	d.WriteDisk(d.file("notes"), "not ours")
	d.WriteDisk(d.file(strings.Repeat("0", len(sound))), "")

	wantIn(t, d.titles(), "(damaged)", "sound")
	wantEqual(t, "rows", len(d.list()), 2)
	wantIn(t, notices(d.say(ruined, "anew")), "damaged")
	d.wantGrownFrom(d.file(ruined), garbage)
	wantEqual(t, "notices", notices(d.say(sound, "on")), "")
}

func TestANewerFileIsLeftAlone(t *testing.T) {
	d := withTodo(t, "")
	written, raised := d.say("", "written").ConversationID, d.say("", "raised").ConversationID
	d.rewrite(d.file(written), `"version":1`, `"version":2`)
	d.WriteDisk(d.file(raised), d.Disk(d.file(raised))+`{"format":"agent-ls conversation","version":2}`+"\n")
	wantIn(t, d.titles(), "(needs a newer agent-ls) written")
	for _, id := range []string{written, raised} {
		newer := d.Disk(d.file(id))
		for _, method := range aboutAConversation {
			wantIn(t, d.wantReason(method, id, "notFound"), "newer agent-ls", "Upgrade")
		}
		d.WantDisk(d.file(id), newer)
	}
}

func TestWithNowhereToStoreItAConversationGoesOnAndCatchesUp(t *testing.T) {
	d := withTodo(t, llmtest.Anthropic)
	blocked := filepath.Join(d.stateDir(), "conversations")
	d.WriteDisk(blocked, "a file in the folder's place")
	first := d.say("", "one")
	id := first.ConversationID
	wantIn(t, notices(first), "could not be stored")
	d.say(id, "two")
	wantIn(t, d.outline(id), "start one", "start two")

	wantEqual(t, "unblocking", os.Remove(blocked), nil)
	wantEqual(t, "notices", notices(d.say(id, "three")), "")

	d.restart().say(id, "four")
	wantEqual(t, "the history", d.heard(), "one|re: one|two|re: two|three|re: three|four")
	wantEqual(t, "the title", sit(t, lsptest.Config{Root: d.Root, Home: d.Home}).titles(), "one")
}
