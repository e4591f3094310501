package tools

import (
	"fmt"
	"path/filepath"
	"strings"

	"agent-ls/internal/shell"
	"agent-ls/internal/shell/outputlog"
	"agent-ls/internal/text"
)

// printed is what a command has printed, on its way into a result.
type printed struct {
	text string
	// isCut says that text lacks the middle of the output.
	isCut bool
	log   *outputlog.Log
}

// show returns the output with the notes below it, cut to the model's room, and adds to a result's data. If any output is
// left out, a last note says where all of it can be read.
func (p printed) show(env *Env, notes []string, data map[string]any) string {
	footer := ""
	for _, note := range notes {
		if note != "" {
			footer += "\n[" + note + "]"
		}
	}
	output, room := strings.TrimRight(p.text, "\n"), env.room(2*shell.MaxOutputBytes)
	isCut := p.isCut || len(output) > room-len(footer)
	data["wasTruncated"] = isCut
	if isCut {
		footer += "\n[" + p.keep(data) + "]"
	}
	if room := max(room-len(footer), 0); len(output) > room {
		output = text.Cut(output, room/3) + "\n[... cut ...]\n" + strings.ToValidUTF8(output[len(output)-room*2/3:], "")
	}
	return strings.TrimPrefix(output+footer, "\n")
}

// keep saves the whole output, and returns the note that says where.
func (p printed) keep(data map[string]any) string {
	path, isWhole, err := p.log.Save()
	if err != nil {
		return fmt.Sprintf("The whole output could not be kept (%v). To see more, filter it", err)
	}
	path = filepath.ToSlash(path)
	data["outputPath"] = path
	if !isWhole {
		return fmt.Sprintf("For the first %s of the output, use file_read or file_search on %s", formatSize(outputlog.MaxBytes), path)
	}
	return "For all of the output, use file_read or file_search on " + path
}
