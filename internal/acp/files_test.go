package acp_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

var (
	todo             = files{"todo.txt": "milk\neggs\n"}
	clientsOfBuffers = []personality{zed, showsBuffers}
)

func TestUnsavedTextIsReadEditedUndoneAndRedone(t *testing.T) {
	forEach(t, clientsOfBuffers, func(t *testing.T, acts personality) {
		c := start(t, acts, todo, reads("todo.txt"), swaps("todo.txt", "bread", "toast"), done)
		c.typeInto("todo.txt", "milk\neggs\nbread\n")
		c.say("toast, please")
		c.wantParts(c.results()[0], "bread")
		c.wantShown("todo.txt", "milk\neggs\ntoast\n")
		if !acts.savesWrites {
			c.wantDisk("todo.txt", "milk\neggs\n")
		}

		c.typeInto("todo.txt", "jam\nmilk\neggs\ntoast\n")
		c.say("/undo")
		c.wantShown("todo.txt", "jam\nmilk\neggs\nbread\n")
		c.say("/redo")
		c.wantShown("todo.txt", "jam\nmilk\neggs\ntoast\n")
	})
}

func TestOnlyZedIsGivenASavedFileToWrite(t *testing.T) {
	forEach(t, everyClient, func(t *testing.T, acts personality) {
		c := start(t, acts, todo, swaps("todo.txt", "milk", "tea"), writes("new/note.txt", "hi\n"), done)
		c.say("go")
		c.wantDisk("todo.txt", "tea\neggs\n")
		c.wantDisk("new/note.txt", "hi\n")
		if acts == zed {
			c.wantWrites("todo.txt")
		} else {
			c.wantWrites()
		}
		c.say("/undo")
		c.wantDisk("todo.txt", "milk\neggs\n")
		c.wantDisk("new/note.txt", missing)
		c.say("/redo")
		c.wantDisk("todo.txt", "tea\neggs\n")
		c.wantDisk("new/note.txt", "hi\n")
	})
}

func TestABufferThatTheClientDoesNotShowIsNeverReplaced(t *testing.T) {
	forEach(t, []personality{readsDisk, noFiles}, func(t *testing.T, acts personality) {
		c := start(t, acts, todo, reads("todo.txt"), swaps("todo.txt", "milk", "tea"), writes("todo.txt", "all new\n"), done)
		c.typeInto("todo.txt", "milk\neggs\nunsaved\n")
		c.say("go")
		c.wantDisk("todo.txt", "all new\n")
		c.say("/undo")
		c.wantDisk("todo.txt", "milk\neggs\n")
		c.wantShown("todo.txt", "milk\neggs\nunsaved\n")
		c.wantWrites()
	})
}

func TestTypingDuringAQuestionIsKept(t *testing.T) {
	changes := map[string]llmtest.Step{
		"edit":   swaps("todo.txt", "milk", "tea"),
		"write":  writes("todo.txt", "tea\n"),
		"delete": llmtest.Calls("file_delete", object{"path": "todo.txt"}),
		"move":   llmtest.Calls("file_move", object{"from": "todo.txt", "to": "moved.txt"}),
	}
	forEach(t, everyClient, func(t *testing.T, acts personality) {
		for name, change := range changes {
			for _, before := range []string{"milk\neggs\n", "milk\neggs\nunsaved\n"} {
				t.Run(name, func(t *testing.T) {
					c := start(t, acts, todo, reads("todo.txt"), change, done)
					c.typeInto("todo.txt", before)
					typed := ""
					c.onQuestion = func(question) object {
						typed = "typed\n"
						c.typeInto("todo.txt", before+typed)
						return selected("allow")
					}
					c.say("go")
					c.wantShown("todo.txt", before+typed)
					c.wantWrites()
					if acts.showsBuffers {
						c.wantDisk("todo.txt", "milk\neggs\n")
					}
				})
			}
		}
	})
}

func TestAWriteNeedsAReadOfTheUnsavedText(t *testing.T) {
	forEach(t, clientsOfBuffers, func(t *testing.T, acts personality) {
		c := start(t, acts, todo, reads("todo.txt"), done, writes("todo.txt", "tea\n"), done)
		c.say("look")
		c.typeInto("todo.txt", "milk\neggs\ntyped\n")
		c.say("rewrite it")
		c.wantShown("todo.txt", "milk\neggs\ntyped\n")
		c.wantWrites()
	})
}

func TestLineEndsAndEncodingsAreKept(t *testing.T) {
	contents := map[string]string{
		"crlf": "milk\r\neggs\r\n", "bom": "\uFEFFmilk\neggs\n", "both": "\uFEFFmilk\r\neggs\r\n", "mixed": "milk\r\neggs\nham\r\n",
		"cr": "milk\reggs\r", "no final line end": "milk\neggs", "latin-1": "milk\ncaf\xe9\n",
	}
	forEach(t, everyClient, func(t *testing.T, acts personality) {
		for name, content := range contents {
			t.Run(name, func(t *testing.T) {
				c := start(t, acts, files{"a.txt": content}, swaps("a.txt", "milk", "tea"), done)
				c.say("go")
				c.wantDisk("a.txt", strings.Replace(content, "milk", "tea", 1))
				c.say("/undo")
				c.wantDisk("a.txt", content)
			})
		}
	})
}

func TestAnUnsavedCRLFFileIsEditedAndUndone(t *testing.T) {
	forEach(t, clientsOfBuffers, func(t *testing.T, acts personality) {
		c := start(t, acts, files{"a.txt": "milk\r\neggs\r\n"}, swaps("a.txt", "milk", "tea\nham"), done)
		c.typeInto("a.txt", "milk\neggs\nbread\n")
		c.say("go")
		c.wantShown("a.txt", "tea\nham\neggs\nbread\n")
		c.say("/undo")
		c.wantShown("a.txt", "milk\neggs\nbread\n")
		if acts.savesWrites {
			c.wantDisk("a.txt", "milk\r\neggs\r\nbread\r\n")
		}
	})
}

// A client that shows a BOM as part of the text stores what it is given.
func TestABOMThatTheClientShowsIsWrittenBack(t *testing.T) {
	c := start(t, showsBuffers, files{"a.txt": "\uFEFFmilk\r\n"}, swaps("a.txt", "milk", "tea"), done)
	c.typeInto("a.txt", "\uFEFFmilk\r\nbread\r\n")
	c.say("go")
	c.wantShown("a.txt", "\uFEFFtea\r\nbread\r\n")
}

func TestAReadThatIsCutShortIsNotWrittenBack(t *testing.T) {
	t.Parallel()
	for _, shown := range []string{"", "milk\n", "milk\neg", "milk\neggs"} {
		t.Run(shown, func(t *testing.T) {
			c := start(t, readsDisk, todo, swaps("todo.txt", "milk", "tea"), done)
			c.onRead = func(string) (string, error) { return shown, nil }
			c.say("go")
			c.wantDisk("todo.txt", "tea\neggs\n")
			c.wantWrites()
		})
	}
}

func TestAFileThatTheClientFailsToShowIsNotGivenToIt(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"), done)
	c.typeInto("todo.txt", "milk\neggs\nunsaved\n")
	c.onRead = func(string) (string, error) { return "", errors.New("not in the project") }
	c.say("go")
	c.wantDisk("todo.txt", "tea\neggs\n")
	c.wantShown("todo.txt", "milk\neggs\nunsaved\n")
}

func TestAClientThatCannotWriteKeepsItsUnsavedText(t *testing.T) {
	c := start(t, onlyReads, todo, swaps("todo.txt", "bread", "toast"), done)
	c.typeInto("todo.txt", "milk\neggs\nbread\n")
	c.say("go")
	c.wantParts(c.results()[0], "unsaved changes", "save")
	c.wantDisk("todo.txt", "milk\neggs\n")
}

func TestARefusedWriteIsReportedAndNotMadeOnDisk(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"), done)
	c.onWrite = func(string) (string, error) { return "", errors.New("the buffer is read-only") }
	c.say("go")
	c.wantParts(c.results()[0], "did not apply", "read-only")
	c.wantDisk("todo.txt", "milk\neggs\n")
	c.wantParts(c.say("/undo"), "othing to undo")
}

func TestUndoLeavesWhatTheClientsFormatterAdded(t *testing.T) {
	c := start(t, zed, files{"a.txt": "milk\n1\n2\n3\neggs  \n"}, swaps("a.txt", "milk", "tea"), done)
	c.onWrite = func(content string) (string, error) { return strings.ReplaceAll(content, "  \n", "\n"), nil }
	c.say("go")
	c.say("/undo")
	c.wantDisk("a.txt", "milk\n1\n2\n3\neggs\n")
}

func TestUndoLeavesALineThatTheUserChangedUnlessForced(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"), done)
	c.say("go")
	c.typeInto("todo.txt", "green tea\neggs\n")
	c.wantParts(c.say("/undo"), "/undo force")
	c.wantParts(c.say("/undo everything"), "Nothing was done")
	c.wantShown("todo.txt", "green tea\neggs\n")
	c.say("/undo force")
	c.wantShown("todo.txt", "milk\neggs\n")
	c.say("/redo")
	c.wantShown("todo.txt", "green tea\neggs\n")
}

func TestABufferIsNotSavedOverWhatACommandWrote(t *testing.T) {
	c := start(t, zed, todo, reads("todo.txt"), runs("echo ham >> todo.txt"), swaps("todo.txt", "milk", "tea"), done,
		swaps("todo.txt", "milk", "tea"), done)
	c.typeInto("todo.txt", "milk\neggs\nbread\n")
	for range 2 {
		c.say("go")
		c.wantDisk("todo.txt", "milk\neggs\nham\n")
		c.wantShown("todo.txt", "milk\neggs\nbread\n")
	}
}

func TestAChangeBetweenTurnsIsToldFromTheUsersOwnSave(t *testing.T) {
	for name, story := range map[string]struct{ buffer, wantDisk string }{
		"a stash was popped":        {"milk\neggs\nbread\n", "milk\neggs\nham\n"},
		"the user saved, and typed": {"milk\neggs\nham\nbread\n", "tea\neggs\nham\nbread\n"},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, zed, todo, reads("todo.txt"), done, reads("todo.txt"), swaps("todo.txt", "milk", "tea"), done)
			c.say("look")
			c.writeDisk("todo.txt", "milk\neggs\nham\n")
			c.typeInto("todo.txt", story.buffer)
			c.say("go")
			c.wantDisk("todo.txt", story.wantDisk)
		})
	}
}

func TestABufferThatMissedAChangeIsNotTakenForUnsaved(t *testing.T) {
	c := start(t, showsBuffers, todo, swaps("todo.txt", "milk", "tea"), swaps("todo.txt", "eggs", "ham"), done, reads("todo.txt"), done)
	c.typeInto("todo.txt", "milk\neggs\n")
	c.say("go")
	c.say("look")
	c.wantDisk("todo.txt", "tea\nham\n")
	c.wantParts(c.results()[2], "tea", "ham")
	c.wantWrites()
}

func TestTheClientIsAskedOnlyAboutTextFilesOfTheWorkspace(t *testing.T) {
	c := start(t, zed, files{"binary": "\x00\x01\x02", "latin.txt": "caf\xe9\n", "large.txt": strings.Repeat("line\n", 1<<20)},
		reads("binary"), reads("latin.txt"), reads("large.txt"), reads("absent.txt"), done)
	c.say("go")
	c.wantParts(c.results()[1], "café")
	if len(c.reads) > 0 {
		t.Errorf("the client was asked for %q", c.reads)
	}
}

func TestDeletingALargeFolderDoesNotOpenEveryFile(t *testing.T) {
	disk := files{}
	for i := range 250 {
		disk[fmt.Sprintf("many/%d.txt", i)] = "text\n"
	}
	c := start(t, zed, disk, llmtest.Calls("directory_delete", object{"path": "many", "recursive": true}), done)
	c.say("go")
	c.wantDisk("many/0.txt", missing)
	if asked := len(slices.Compact(slices.Sorted(slices.Values(c.reads)))); asked > 200 {
		t.Errorf("the client was asked for %d files", asked)
	}
}

func TestACommandWaitsUntilTheAgentsEditIsSaved(t *testing.T) {
	c := start(t, showsBuffers, todo, swaps("todo.txt", "bread", "toast"), runs("cat todo.txt"), done)
	c.typeInto("todo.txt", "bread\n")
	ended := make(chan error)
	go func() {
		_, err := c.try("go")
		ended <- err
	}()
	c.await("tool_call_update", "Waiting for you to save todo.txt")
	c.writeDisk("todo.txt", "toast\n")
	c.must(<-ended)
	c.wantParts(c.results()[1], "toast")
}

// The language server first answers from the disk, as nothing has yet asked the client about main.go.
func TestARenameFitsAnUnsavedBufferThatWasNeverRead(t *testing.T) {
	testenv.Program(t, "gopls")
	const saved = "package main\n\nfunc main() { println(total()) }\n"
	const unsaved = "package main\n\n// This was typed, and is long enough.\nvar sum2 = total()\n\nfunc main() { println(total()) }\n"
	disk := files{"go.mod": "module shop\n\ngo 1.21\n", "price.go": "package main\n\nfunc total() int { return 1 }\n", "main.go": saved}
	c := prepare(t, zed, disk,
		llmtest.Calls("code_rename", object{"path": "price.go", "line": 3, "symbol": "total", "new_name": "sum"}), done)
	c.env = []string{testenv.LanguageServers}
	c.connect(nil)
	c.open("session/new", nil)
	c.typeInto("main.go", unsaved)
	c.say("go")
	c.wantShown("main.go", strings.ReplaceAll(unsaved, "total", "sum"))
}
