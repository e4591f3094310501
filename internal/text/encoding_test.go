package text

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

const (
	gbk      = "// \xC4\xE3\xBA\xC3\xCA\xC0\xBD\xE7\xB2\xE2\xCA\xD4\n"
	shiftJIS = "// \x83\x65\x83\x58\x83\x67\n"
)

func TestEditKeepsTheEncoding(t *testing.T) {
	for _, c := range []struct{ raw, format, shows, edited string }{
		{"v=1 é", "UTF-8", "v=1 é", "v=2 é"},
		{"\xEF\xBB\xBFv=1", "UTF-8 with BOM", "v=1", "\xEF\xBB\xBFv=2"},
		{"\xFF\xFEo\x00k\x001\x00", "UTF-16LE", "ok1", "\xFF\xFEo\x00k\x002\x00"},
		{"\xFE\xFF\x001\xD8\x3D\xDE\x00", "UTF-16BE", "1😀", "\xFE\xFF\x002\xD8\x3D\xDE\x00"},
		{"v=1\n# caf\xE9\n", "Windows-1252", "v=1\n# café\n", "v=2\n# caf\xE9\n"},
		{"1\x80 \x93gr\xF6\xDFe\x94", "Windows-1252", "1€ “größe”", "2\x80 \x93gr\xF6\xDFe\x94"},
		{"v=1\n" + gbk, "an unknown legacy encoding", "v=1\n// ", "v=2\n" + gbk},
		{"v=1\n" + shiftJIS, "an unknown legacy encoding", "v=1\n// ", "v=2\n" + shiftJIS},
		{"1 é \xFF \U0010FFFF", "UTF-8 with invalid bytes", "1 é ", "2 é \xFF \U0010FFFF"},
	} {
		s, f, err := Decode([]byte(c.raw))
		if err != nil || f.String() != c.format || !strings.HasPrefix(s, c.shows) || strings.Contains(s, "\uFFFD") {
			t.Fatalf("Decode(%q) = %q, %v, %v", c.raw, s, f, err)
		}
		if f.IsUTF8() != utf8.ValidString(c.raw) || f.IsLegacy() != (!f.IsUTF8() && !strings.HasPrefix(c.format, "UTF-16")) {
			t.Errorf("%v: IsUTF8 %v, IsLegacy %v", f, f.IsUTF8(), f.IsLegacy())
		}
		if got, err := f.Encode(mustReplace(t, s, []Replacement{{Old: "1", New: "2"}})); err != nil || string(got) != c.edited {
			t.Errorf("editing %q gave %q, %v", c.raw, got, err)
		}
	}
}

func TestRefusesWhatCannotBeEncoded(t *testing.T) {
	_, latin, _ := Decode([]byte("caf\xE9"))
	if _, err := latin.Encode("a\n日"); err == nil || !strings.Contains(err.Error(), "line 2: cannot encode '日' (U+65E5): the file is in Windows-1252") {
		t.Errorf("got %v", err)
	}
	for _, c := range []struct {
		raw, insert string
		ok          bool
	}{
		{"plain", "日", true}, {"\xFF\xFEa\x00", "😀", true},
		{"caf\xE9", "ü€", true}, {"caf\xE9", "日", false}, {"caf\xE9", "\uFFFD", false},
		{gbk, "ascii", true}, {gbk, "é", false}, {shiftJIS, "日", false}, {"éé\xFF", "\uFFFD", false},
	} {
		_, f, _ := Decode([]byte(c.raw))
		if err := f.CheckInsert(c.insert); (err == nil) != c.ok {
			t.Errorf("inserting %q into %q: %v", c.insert, c.raw, err)
		}
	}
}

func TestBinary(t *testing.T) {
	r, noise := seeded(), make([]byte, 1<<20)
	for i := range noise {
		noise[i] = byte(r.Uint32())
	}
	for _, raw := range []string{
		string(noise), strings.ReplaceAll(string(noise), "\x00", ""), "a\x00b",
		"\xFF\xFEa", "\xFF\xFE\x00\xD8a\x00", "\xFF\xFE\x00\x00a\x00\x00\x00",
	} {
		_, _, err := Decode([]byte(raw))
		_, streamErr := NewReader(strings.NewReader(raw))
		if !errors.Is(err, ErrBinary) || !errors.Is(streamErr, ErrBinary) {
			t.Errorf("%.20q: %v, %v", raw, err, streamErr)
		}
	}
}

func checkDecode(t *testing.T, raw string) {
	t.Helper()
	s, f, err := Decode([]byte(raw))
	stream, streamErr := NewReader(iotest.HalfReader(strings.NewReader(raw)))
	if !errors.Is(streamErr, err) {
		t.Fatalf("%.60q: Decode says %v, NewReader %v", raw, err, streamErr)
	}
	if err != nil {
		return
	}
	if back, err := f.Encode(s); err != nil || string(back) != raw || !utf8.ValidString(s) {
		t.Fatalf("%.60q came back from %v as %.60q, %v", raw, f, back, err)
	}
	if streamed, err := io.ReadAll(stream); err != nil || string(streamed) != s {
		t.Fatalf("%.60q streams as %.60q, %v", raw, streamed, err)
	}
}

func TestRoundTrip(t *testing.T) {
	r := seeded()
	for range 3000 {
		checkDecode(t, pick(r, "", "", bom, "\xFF\xFE", "\xFE\xFF")+
			randomText(r, 8, "a", "\r\n", "é", "😀", "\xE9", "\x81", "\xD8", "\xDC", bom, "\uFFFD", "\U0010FF80", gbk))
	}
}

func TestReaderAcrossBlocks(t *testing.T) {
	for _, f := range []Format{{}, {plainUTF8, true}, {utf16LE, true}, {utf16BE, true}} {
		raw, _ := f.Encode(strings.Repeat("é😀日xy", 30_000))
		checkDecode(t, string(raw))
	}
	checkDecode(t, strings.Repeat("ascii\n", 30_000)+"caf\xE9")
	checkDecode(t, strings.Repeat("é\n", 30_000)+"\xFF")
	checkDecode(t, strings.Repeat(gbk, 10_000))

	stream, err := NewReader(io.MultiReader(strings.NewReader(strings.Repeat("a", 99_999)), iotest.ErrReader(io.ErrClosedPipe)))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(stream); len(got) != 99_999 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, raw := range []string{"", bom + "é", "\xFF\xFEo\x00", "\xFE\xFF\xD8\x3D\xDE\x00", "caf\xE9", gbk, "éé\xFF"} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) { checkDecode(t, Cut(raw, sniffSize)) })
}
