package tools_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"agent-ls/internal/agentproto"
)

func TestRead(t *testing.T) {
	t.Parallel()
	ed := start(t, nil)
	for _, c := range []struct {
		raw           string
		offset, limit any
		want          string
		first, last   int
	}{
		{"a\nb\nc\n", nil, nil, "a\nb\nc\n", 1, 3},
		{"a\nb\nc", 2, nil, "b\nc", 2, 3},
		{"a\nb\nc\n", 2, 1, "b\n", 2, 2},
		{"a\r\nb\r\n", nil, 9, "a\r\nb\r\n", 1, 2},
		{"", nil, nil, "", 1, 0},
		{"\xEF\xBB\xBFok", nil, nil, "ok", 1, 1},
		{"\xFF\xFEo\x00k\x00", nil, nil, "ok", 1, 1},
		{"\xFE\xFF\x00o\x00k", nil, nil, "ok", 1, 1},
		{"caf\xE9\n", nil, nil, "café\n", 1, 1},
	} {
		ed.WriteDisk("a.txt", c.raw)
		result := ed.Tool("file_read", args{"path": "a.txt", "offset": c.offset, "limit": c.limit})
		wantEqual(t, result.Content, c.want)
		wantData(t, result, args{"path": "a.txt", "size": len(c.raw), "startLine": c.first, "endLine": c.last, "wasTruncated": false, "unsaved": false})
	}
}

func TestReadSaysHowToReadOn(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("x", 99) + "\n"
	ed := start(t, files{"fits": strings.Repeat(line, 1024), "over": strings.Repeat(line, 1024) + "end", "wide": "x" + strings.Repeat("é", 100_000) + "\nnext"})
	wantData(t, ed.Tool("file_read", args{"path": "fits"}), args{"wasTruncated": false})

	over := ed.Tool("file_read", args{"path": "over"})
	wantData(t, over, args{"wasTruncated": true, "endLine": 1024})
	wantEqual(t, over.Content, strings.Repeat(line, 1024)+"[Truncated after line 1024. Use offset=1025 to read on.]")
	wantEqual(t, ed.Tool("file_read", args{"path": "over", "offset": 1025}).Content, "end")

	wide, note, _ := strings.Cut(ed.Tool("file_read", args{"path": "wide"}).Content, "\n")
	wantEqual(t, len(wide) == 102_399 && !strings.ContainsRune(wide, utf8.RuneError), true)
	wantIn(t, note, "offset=2")
}

func TestHugeFileIsStreamed(t *testing.T) {
	t.Parallel()
	needUnix(t)
	ed := start(t, files{"huge.log": strings.Repeat("line\n", 400_000)})
	// The rest is a hole, which takes no room on the disk and would not fit in memory.
	check(t, os.Truncate(ed.Path("huge.log"), 1<<38))
	wantEqual(t, ed.Tool("file_read", args{"path": "huge.log", "offset": 300_000, "limit": 2}).Content, "line\nline\n")
	wantFailure(t, ed.Tool("file_edit", swap("huge.log", "line", "x")), agentproto.CodeFailed, "64 MB")
}

func TestReadRefusesWhatIsNoText(t *testing.T) {
	t.Parallel()
	blob := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(blob)
	ed := start(t, files{"blob.txt": string(blob), "src/main.go": ""})
	for _, c := range append(changing("blob.txt")[:2], call{"file_read", args{"path": "blob.txt"}}) {
		result := ed.Tool(c.tool, c.arguments)
		wantFailure(t, result, agentproto.CodeFailed, "binary", "1 MB")
		wantEqual(t, result.Content, "")
	}
	wantFailure(t, ed.Tool("file_read", args{"path": "src"}), agentproto.CodeFailed, "directory")
	wantFailure(t, ed.Tool("file_read", args{"path": "src/mian.go"}), agentproto.CodeNotFound, "Did you mean src/main.go?")
	wantFailure(t, ed.Tool("file_read", args{"path": "scr/main.go"}), agentproto.CodeNotFound, "Did you mean src")
	wantFailure(t, ed.Tool("file_read", args{"path": "blob.txt/x"}), agentproto.CodeNotFound)
}

func TestBuffersAreTheTruth(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": "disk\n"})
	ed.Open("a.txt")
	ed.Replace("a.txt", "disk", "typed words")
	ed.Open("new/b.txt")
	ed.Append("new/b.txt", "typed too")

	read := ed.Tool("file_read", args{"path": "a.txt"})
	wantEqual(t, read.Content, "typed words\n")
	wantData(t, read, args{"unsaved": true})
	wantEqual(t, ed.Tool("file_search", args{"pattern": "typed|disk"}).Content, "a.txt:1:typed words\nnew/b.txt:1:typed too")
	wantData(t, ed.Tool("file_find", args{"glob": "b.*"}), args{"paths": []string{"new/b.txt"}})
	wantEqual(t, ed.Tool("directory_list", args{"recursive": true}).Content, "📁 new\n📄 new/b.txt (9 B)\n📄 a.txt (12 B)")
	wantEqual(t, ed.Tool("directory_list", args{"path": "new"}).Content, "📄 new/b.txt (9 B)")

	ed.Close("a.txt")
	wantEqual(t, ed.Tool("file_read", args{"path": "a.txt"}).Content, "disk\n")
}

func TestDiskIsNewerThanACleanBuffer(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"clean.txt": "old\nkeep\n", "dirty.txt": "old\n"})
	ed.Open("clean.txt")
	ed.Open("dirty.txt")
	ed.Append("dirty.txt", "typed\n")
	wantData(t, ed.Tool("file_read", args{"path": "clean.txt"}), args{"unsaved": false})
	ed.WriteDisk("clean.txt", "new\nkeep\n")
	ed.WriteDisk("dirty.txt", "new\n")

	wantEqual(t, ed.Tool("file_read", args{"path": "clean.txt"}).Content, "new\nkeep\n")
	wantIn(t, ed.Tool("file_read", args{"path": "dirty.txt"}).Content, "old\ntyped\n", "Conflict")
	wantEqual(t, ed.Tool("file_search", args{"pattern": "old|new"}).Content, "clean.txt:1:new\ndirty.txt:1:old")
	wantFailure(t, ed.Tool("file_delete", args{"path": "dirty.txt"}), agentproto.CodeConflict)

	wantOK(t, ed.Tool("file_edit", swap("clean.txt", "keep", "kept")))
	ed.WantBuffer("clean.txt", "new\nkept\n")
	wantEqual(t, ed.Tool("file_read", args{"path": "clean.txt"}).Content, "new\nkept\n")
}

func TestSearch(t *testing.T) {
	t.Parallel()
	ed := start(t, files{
		"a.go": "one\nPin.\ntwo\npin\nthree\nfour\nfive\npin\n", "a/z.txt": "pin\r\n", ".hidden": "pin", "blob": "pin\x00", ".git/x": "pin",
		".gitignore": "build/\n", "build/o.txt": "pin", ".agentignore": "*.gen\n", "x.gen": "pin",
	})
	for _, c := range []struct {
		arguments args
		want      string
	}{
		{args{"pattern": "^pin$"}, ".hidden:1:pin\na/z.txt:1:pin\na.go:4:pin\na.go:8:pin"},
		{args{"pattern": "pin", "glob": "*.txt", "include_ignored": true}, "a/z.txt:1:pin\nbuild/o.txt:1:pin"},
		{args{"pattern": "pin", "path": "build"}, "build/o.txt:1:pin"},
		{args{"pattern": "pin", "path": "x.gen"}, "x.gen:1:pin"},
		{args{"pattern": "N.", "literal": true, "ignore_case": true}, "a.go:2:Pin."},
		{args{"pattern": "pin", "offset": 3}, "a.go:8:pin"},
		{args{"pattern": "[Pp]in", "path": "a.go", "context": 1}, "a.go-1-one\na.go:2:Pin.\na.go-3-two\na.go:4:pin\na.go-5-three\n--\na.go-7-five\na.go:8:pin"},
		{args{"pattern": "nowhere"}, "No matches."},
		{args{"pattern": "pin", "offset": 4}, "No matches after offset 4."},
	} {
		wantEqual(t, wantOK(t, ed.Tool("file_search", c.arguments)).Content, c.want)
	}
	wantData(t, ed.Tool("file_search", args{"pattern": "Pin"}), args{"matches": []args{{"path": "a.go", "line": 2, "text": "Pin."}}, "wasTruncated": false})
	wantData(t, ed.Tool("file_search", args{"pattern": "nowhere"}), args{"matches": []args{}})
	wantFailure(t, ed.Tool("file_search", args{"pattern": "pin", "path": "biuld"}), agentproto.CodeNotFound, "Did you mean build?")
}

func TestSearchNumbersLinesAsReadDoes(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"mac": "one\rpin\r", "mixed": "one\rtwo\r\npin\n"})
	wantEqual(t, ed.Tool("file_search", args{"pattern": "pin"}).Content, "mac:1:one pin\nmixed:2:pin")
	wantEqual(t, ed.Tool("file_read", args{"path": "mac", "limit": 1}).Content, "one\rpin\r")
	wantEqual(t, ed.Tool("file_read", args{"path": "mixed", "offset": 2}).Content, "pin\n")
}

func TestFindGivesEachNameOneLine(t *testing.T) {
	t.Parallel()
	needUnix(t)
	found := start(t, files{"a\nb": ""}).Tool("file_find", args{"glob": "a*"})
	wantEqual(t, found.Content, `a\nb`)
	wantData(t, found, args{"paths": []string{"a\nb"}})
}

func TestSearchLimits(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("x", 1_500_000)
	ed := start(t, files{"many": strings.Repeat("hit\n", 51), "long": half + "pin" + half})
	first := ed.Tool("file_search", args{"pattern": "hit"})
	wantData(t, first, args{"wasTruncated": true})
	wantIn(t, first.Content, "many:50:hit\n[Truncated", "offset=50")
	wantData(t, ed.Tool("file_search", args{"pattern": "hit", "offset": 1}), args{"wasTruncated": false})

	long := ed.Tool("file_search", args{"pattern": "pin"}).Content
	wantIn(t, long, "xpinx", "…")
	wantEqual(t, utf8.RuneCountInString(long) <= len("long:1:")+502, true)
}

func TestFind(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"pkg/.gitignore": "*.out\n", "pkg/a.out": "", "b.out": "", "pkg/deep/c.go": "", "d.go": "", "dir.go/e": ""})
	for _, c := range []struct {
		arguments args
		want      []string
	}{
		{args{"glob": "*.out"}, []string{"b.out"}},
		{args{"glob": "*.out", "include_ignored": true}, []string{"b.out", "pkg/a.out"}},
		{args{"glob": "*.go"}, []string{"d.go", "pkg/deep/c.go"}},
		{args{"glob": "pkg/**/*.go"}, []string{"pkg/deep/c.go"}},
		{args{"glob": "*.go", "path": "pkg"}, []string{"pkg/deep/c.go"}},
		{args{"glob": "*.rs"}, []string{}},
	} {
		wantData(t, ed.Tool("file_find", c.arguments), args{"paths": c.want, "wasTruncated": false})
	}
}

func TestList(t *testing.T) {
	t.Parallel()
	ed := start(t, files{
		"src/components/App.tsx": strings.Repeat("x", 4300), "src/index.ts": strings.Repeat("x", 256), "vendor.js": strings.Repeat("x", 547<<10),
		"Zero": "", ".hidden": "", ".git/HEAD": "", "src/components/a/b/c": "",
	})
	check(t, os.Chtimes(ed.Path("Zero"), time.Time{}, time.Date(2100, 1, 2, 3, 4, 5, 0, time.UTC)))
	for _, c := range []struct {
		arguments args
		want      string
	}{
		{nil, "📁 src\n📄 vendor.js (547 KB)\n📄 Zero"},
		{args{"recursive": true}, "📁 src\n📁 src/components\n📁 src/components/a\n📄 src/components/App.tsx (4.2 KB)\n📄 src/index.ts (256 B)\n📄 vendor.js (547 KB)\n📄 Zero"},
		{args{"path": "src/", "recursive": true, "max_depth": 1, "include_size": false}, "📁 src/components\n📄 src/index.ts"},
		{args{"include_hidden": true, "recursive": true, "max_depth": 2, "include_size": false}, "📁 .git\n📁 src\n📁 src/components\n📄 src/index.ts\n📄 .hidden\n📄 vendor.js\n📄 Zero"},
		{args{"sort_by": "Size"}, "📄 vendor.js (547 KB)\n📁 src\n📄 Zero"},
	} {
		wantEqual(t, wantOK(t, ed.Tool("directory_list", c.arguments)).Content, c.want)
	}
	newest := ed.Tool("directory_list", args{"sort_by": "modified"})
	wantEqual(t, newest.Message, "Found 3 items in .")
	wantData(t, newest, args{"path": ".", "totalEntries": 3, "fileCount": 2, "directoryCount": 1, "totalSize": 547 << 10, "formattedTotalSize": "547 KB", "wasTruncated": false})
	wantEqual(t, asJSON(newest.Data["entries"].([]any)[0]), `{"modified":"2100-01-02T03:04:05Z","name":"Zero","size":0,"type":"file"}`)

	wantOK(t, ed.Tool("directory_create", args{"path": "empty"}))
	empty := ed.Tool("directory_list", args{"path": "empty"})
	wantEqual(t, empty.Content+", "+empty.Message, "(empty directory), Found 0 items in empty")
	wantData(t, empty, args{"entries": []args{}, "formattedTotalSize": "0 B"})
	missing := ed.Tool("directory_list", args{"path": "nowhere"})
	wantEqual(t, missing.Code+" "+missing.Message, "NOT_FOUND Directory not found: nowhere")
	wantFailure(t, ed.Tool("directory_list", args{"path": "Zero"}), agentproto.CodeFailed, "not a directory")

	link(t, ed, "empty/alias", "../src")
	wantIn(t, asJSON(ed.Tool("directory_list", args{"path": "empty"}).Data), `"type":"symlink"`)
}

func TestHugeFolderHidesNoSibling(t *testing.T) {
	t.Parallel()
	content := files{"z/last.txt": "largest"}
	for i := range 1001 {
		content[fmt.Sprintf("a/deep/%04d.txt", i)] = ""
	}
	ed := start(t, content)
	listed := ed.Tool("directory_list", args{"recursive": true})
	wantEqual(t, listed.Message, "Found 1000+ items in . (truncated)")
	wantData(t, listed, args{"totalEntries": 1000, "wasTruncated": true})
	wantIn(t, listed.Content, "z/last.txt")
	wantIn(t, lastLine(listed.Content), "Truncated")
	wantEqual(t, strings.HasPrefix(ed.Tool("directory_list", args{"recursive": true, "sort_by": "size"}).Content, "📄 z/last.txt"), true)

	found := ed.Tool("file_find", args{"glob": "*.txt"})
	wantData(t, found, args{"wasTruncated": true})
	wantEqual(t, len(found.Data["paths"].([]any)), 1000)
	wantIn(t, lastLine(found.Content), "Truncated")
}
