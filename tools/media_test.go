package tools_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/gif"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func pngOf(t *testing.T, picture image.Image) string {
	var out bytes.Buffer
	check(t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture))
	return out.String()
}

func blank(width, height int) image.Image { return image.NewGray(image.Rect(0, 0, width, height)) }

func wantImage(t *testing.T, result llm.Result, format string, width, height int) {
	t.Helper()
	if len(result.Images) != 1 || len(result.Images[0].Data) > 5<<20 {
		t.Fatalf("want one image within the limit, got %d and %q", len(result.Images), result.Text)
	}
	config, got, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(result.Images[0].Data)))
	check(t, err)
	wantEqual(t, asJSON([]any{result.Images[0].MediaType, got, config.Width, config.Height}), asJSON([]any{"image/" + format, format, width, height}))
}

func TestTheModelSeesAnImageWithinTheLimits(t *testing.T) {
	t.Parallel()
	noise := image.NewNRGBA(image.Rect(0, 0, 1600, 1200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var animation bytes.Buffer
	check(t, gif.Encode(&animation, blank(3, 2), nil))
	small := pngOf(t, blank(40, 30))
	ed := startWithModel(t, lsptest.Config{API: llmtest.Anthropic, Files: files{
		"unnamed": small, "wide.png": pngOf(t, blank(4000, 100)), "noise.png": pngOf(t, noise), "a.gif": animation.String(),
		"cut.png": small[:len(small)-20],
	}})
	read := func(name string) llm.Result { return ed.modelCalls("file_read", args{"path": name}) }
	wantEqual(t, read("unnamed").Images[0].Data, base64.StdEncoding.EncodeToString([]byte(small)))
	wide := read("wide.png")
	wantImage(t, wide, "png", 2000, 50)
	wantIn(t, wide.Text, "4000x100, scaled to 2000x50")
	wantImage(t, read("noise.png"), "jpeg", 1600, 1200)
	wantImage(t, read("a.gif"), "png", 3, 2)
	wantIn(t, read("cut.png").Text, "cannot be shown", "damaged")
	wantFailure(t, ed.Tool("file_read", args{"path": "wide.png"}), agentproto.CodeFailed, "binary")
}

func TestAnImageThatClaimsAHugeSizeIsNotDecoded(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"a.gif": "GIF89a\xff\xff\xff\xff\x00\x00\x00"}})
	wantIn(t, ed.modelCalls("file_read", args{"path": "a.gif"}).Text, "65535x65535 pixels", "limit")
}

const salesNotebook = `{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "a",
   "metadata": {},
   "source": "# Sales \u00e9"
  },
  {
   "cell_type": "code",
   "execution_count": 7,
   "id": "b",
   "metadata": {"tags": ["keep"]},
   "outputs": [{"output_type": "stream", "name": "stdout", "text": ["total 42\n"]}, {"data": {"image/png": "AAAA"}}],
   "source": [
    "total = 42\n",
    "print(\"total\", total)"
   ]
  }
 ],
 "metadata": {"kernelspec": {"name": "python3"}},
 "nbformat": 4,
 "nbformat_minor": 5
}
`

func TestTheModelReadsANotebookAsCells(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"a.ipynb": salesNotebook, "broken.ipynb": "<<<<<<< ours\n"}})
	wantIn(t, ed.modelCalls("file_read", args{"path": "a.ipynb"}).Text,
		"1\t# %% cell 1 [markdown]\n2\t# Sales é\n3\t# %% cell 2 [code]\n4\ttotal = 42\n5\tprint(\"total\", total)\n6\t#> total 42\n7\t#> [image/png]\n[Edit")
	wantEqual(t, ed.modelCalls("file_read", args{"path": "broken.ipynb"}).Text, "1\t<<<<<<< ours\n")
	wantEqual(t, ed.Tool("file_read", args{"path": "a.ipynb"}).Content, salesNotebook)
}

func TestAnEditOfCellsChangesOnlyThoseCells(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{})
	edited := func(tool string, arguments args) string {
		ed.WriteDisk("a.ipynb", salesNotebook)
		result := ed.readsAndCalls("a.ipynb", tool, arguments)
		if !strings.HasPrefix(result.Text, "Edited") && !strings.HasPrefix(result.Text, "Replaced") {
			t.Fatal(result.Text)
		}
		return ed.Disk("a.ipynb")
	}
	wantEqual(t, edited("file_edit", swap("a.ipynb", "42\nprint(\"total\"", "43\nx = '\\'\nprint(\"sum\"")),
		strings.Replace(salesNotebook, `42\n",
    "print(\"total\"`, `43\n",
    "x = '\\'\n",
    "print(\"sum\"`, 1))
	wantEqual(t, edited("file_edit", swap("a.ipynb", `"name": "python3"`, `"name": "ir"`)), strings.Replace(salesNotebook, "python3", "ir", 1))

	// The new cell takes the number of the one after it.
	added := edited("file_edit", swap("a.ipynb", "# Sales é\n", "# Sales é\n\n# %% cell 2 [code]\nimport os\n"))
	wantIn(t, added, `"source": "# Sales \u00e9"
  },
  {
   "cell_type": "code",
   "execution_count": null,
   "id": "`, `",
   "metadata": {},
   "outputs": [],
   "source": [
    "import os"
   ]
  },
`+salesNotebook[strings.Index(salesNotebook, "  {\n   \"cell_type\": \"code\""):])

	wantNotIn(t, edited("file_edit", swap("a.ipynb", "# %% cell 1 [markdown]\n# Sales é\n", "")), "markdown")
	rewritten := edited("file_write", args{"path": "a.ipynb", "content": "# %% cell 2 [code]\npass\n"})
	wantIn(t, rewritten, `"pass"`, `"keep"`, `"outputs": [],`, `"execution_count": null`, "kernelspec")
}

func TestNoEditBreaksANotebook(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"a.ipynb": salesNotebook}})
	for want, c := range map[string]call{
		"before the first cell": {"file_edit", swap("a.ipynb", "# %% cell 1 [markdown]\n", "")},
		"only saved output":     {"file_edit", swap("a.ipynb", "#> total 42", "#> total 43")},
		"cell_type":             {"file_edit", swap("a.ipynb", `"cell_type": "code"`, `"cell_type": "python"`)},
		"valid notebook":        {"file_write", args{"path": "a.ipynb", "content": `{"cells": [`}},
		"Leave them out":        {"file_edit", swap("a.ipynb", "4\ttotal = 42", "4\ttotal = 43")},
	} {
		wantIn(t, ed.modelCalls(c.tool, c.arguments).Text, want)
	}
	wantFailure(t, ed.Tool("file_edit", swap("a.ipynb", "total = 42", `total = "42"`)), agentproto.CodeFailed, "valid notebook")
	ed.WantDisk("a.ipynb", salesNotebook)
}

func TestANewNotebookFromCellsAndSourceThatLooksLikeAMarker(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{
		"odd.ipynb": `{"nbformat":4,"nbformat_minor":2,"cells":[{"cell_type":"code","outputs":[],"source":"# %% a\n#> b\nc"}]}`,
	}})
	ed.modelCalls("file_write", args{"path": "new.ipynb", "content": "# %% [markdown]\nHi\n\n# %%\n1 + 1\n"})
	wantIn(t, ed.modelCalls("file_read", args{"path": "new.ipynb"}).Text, "1\t# %% cell 1 [markdown]\n2\tHi\n3\t# %% cell 2 [code]\n4\t1 + 1\n")
	ed.modelCalls("file_edit", swap("odd.ipynb", "b\nc", "b\nd\n# %%% [raw]"))
	ed.WantDisk("odd.ipynb", `{"nbformat":4,"nbformat_minor":2,"cells":[{"cell_type":"code","outputs":[],"source":["# %% a\n","#> b\n","d"]},`+
		`{"cell_type":"raw","metadata":{},"source":[]}]}`)
}
