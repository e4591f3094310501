// Package limits holds docs/limits.md to the code, and tries the limits on the real binary.
package limits

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agent-ls/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// documented names the constants behind the figures of each row, by package.
var documented = map[string]string{
	"Text before the cursor, and after it":                                           "complete.maxPrefixBytes complete.maxSuffixBytes",
	"Other files in the prompt, and the piece of each":                               "complete.maxOtherFiles complete.maxPieceBytes",
	"Its text, and the time for the lines after its first":                           "complete.maxAnswerBytes complete.furtherLinesTime",
	"The wait for a suggestion, unless `idle_timeout` is set":                        "models.fillTimeout",
	"The pause after a failure: first, longest":                                      "complete.firstPause complete.longestPause",
	"Suggestions kept in memory":                                                     "complete.maxCached",
	"A JSON-RPC message":                                                             "rpc.MaxMessageBytes",
	"Nesting and values in a request's params, or a call's arguments":                "json.maxDepth json.maxValues",
	"Requests at once":                                                               "rpc.maxRequests",
	"Turns at once":                                                                  "agent.maxTurnsAtOnce",
	"An open document or chat file":                                                  "workspace.MaxDocumentBytes",
	"Output that the editor has not read":                                            "rpc.backlogBytes rpc.maxUnreadBytes",
	"The wait for the answer to an edit, then for its `didChange`":                   "mirror.answerTimeout mirror.changeTimeout",
	"A file whose unsaved text an ACP client is asked for, and such files in a call": "fetched.maxFileBytes fetched.maxFilesPerCall",
	"The wait for an ACP client's read, and for its write":                           "fetched.readWait fetched.writeWait",
	"Output of a call that an ACP client shows":                                      "acp.maxShownOutputBytes",
	"The wait for a save":                                                            "mirror.saveTimeout",
	"The wait for another language server: in a `code_*` tool, around an edit":       "tools.languageTimeout tools.editCheckTimeout",
	"The first check of a language server that agent-ls starts":                      "language.startTimeout",
	"Such a server's idle time, and its starts in a row with no answer":              "language.idleTimeout language.maxStarts",
	"Closed files that it is given to check, and documents that stay open in it":     "language.maxOtherFiles language.maxOpenDocuments",
	"A file that it is given":                                                        "language.maxDocumentBytes",
	"Imports and exports that a TypeScript rename follows":                           "language.maxAliasHops",
	"Paths known to `@` completion, and offered at once":                             "session.maxKnownPaths session.maxCompletions",
	"Its text":                           "agent.maxMessageBytes",
	"Piped input":                        "terminal.MaxPipedBytes",
	"Messages that wait to steer a turn": "agent.maxSteering",
	"Attachments":                        "agent.maxAttachments",
	"Images, and each in base64":         "agent.maxImages agent.maxImageBytes",
	"Files that come whole with a folder, and each": "agent.maxFolderFiles agent.maxFolderFileBytes",
	"An `AGENTS.md`": "prompt.maxInstructionBytes",
	"Files in the folders of skills and commands, and subfolders of commands": "prompt.maxLibraryFiles prompt.maxCommandDepth",
	"A skill or command file, and its description":                            "prompt.maxEntryBytes prompt.maxDescriptionBytes",
	"The list of skills in the prompt":                                        "prompt.maxSkillListBytes",
	"A command with its arguments filled in":                                  "prompt.maxExpandedBytes",
	"Files in the diff of `/review`, and each":                                "review.maxReviewedFiles review.maxReviewedFileBytes",
	"Findings of a review, and each":                                          "review.maxFindings review.maxFindingBytes",
	"A source of settings":                                                    "config.MaxFileBytes",
	"Silence":                                                                 "wire.defaultIdleTimeout",
	"Retries: after an error, after silence or no connection":                 "wire.MaxRetries wire.maxSilentRetries",
	"The wait that `Retry-After` may ask for":                                 "wire.maxWait",
	"A stream event, a reply":                                                 "wire.MaxEventBytes wire.MaxReplyBytes",
	"A listing of models":                                                     "wire.maxListingBytes",
	"Retries in a row after a reply that does nothing":                        "agent.maxStallRetries",
	"Calls in a step that run":                                                "agent.maxCallsPerStep",
	"Calls in a reply":                                                        "wire.MaxCalls",
	"Compactions for one request, and pieces of each":                         "agent.maxOverflowRetries agent.maxPieces",
	"An `api_key_command`: time, output":                                      "models.keyCommandTimeout models.maxKeyOutputBytes",
	"A call's arguments":                                                      "tools.maxArgumentBytes",
	"Nesting of arguments that are shown as JSON":                             "llm.maxArgumentDepth",
	"Edits in a call, and how much they add":                                  "tools.maxListItems text.maxGrowth",
	"A file to change":                                                        "workspace.MaxFileBytes",
	"A path, and links on its way":                                            "workspace.maxPathBytes workspace.maxLinkHops",
	"Pixels of an image to read":                                              "picture.maxPixels",
	"An image for the model: its longer side, its size in base64":             "picture.maxSide picture.maxEncodedBytes",
	"The output of a notebook's cell":                                         "notebook.maxOutputBytes",
	"Files in a patch":                                                        "tools.maxPatchedFiles",
	"A URL, and its redirects":                                                "web.maxURLBytes web.maxRedirects",
	"One request of `web_fetch`: time, size, HTML tags":                       "web.requestTimeout web.MaxPageBytes web.maxTags",
	"One part of a page":                                                      "tools.maxFetchedPart",
	"One `file_read`":                                                         "tools.maxReadBytes",
	"A pattern, and its parts with repeats multiplied out":                    "search.MaxPatternSize search.MaxPatternParts",
	"A glob, and the alternatives of its braces":                              "search.MaxGlobSize search.MaxGlobAlternatives",
	"Folder depth in a search or listing":                                     "search.MaxDepth",
	"An ignore file":                                                          "search.maxSettingsSize",
	"Matches of a search, and characters of each":                             "tools.maxMatches search.MaxLineLength",
	"Entries of `file_find`, of `directory_list`":                             "tools.maxFound tools.maxEntries",
	"Results of `code_diagnostics`, of `code_lookup`":                         "tools.maxDiagnostics tools.maxFindings",
	"Files of one call whose new errors are reported":                         "tools.maxCheckedFiles",
	"Files that the model has read and is told of when they change, and each": "agent.maxWatchedFiles agent.maxWatchedBytes",
	"Time":                 "shell.DefaultTimeout",
	"A command line":       "cmdline.MaxLineBytes",
	"Output for the model": "shell.MaxOutputBytes",
	"The whole output that is kept of one command":                      "outputlog.MaxBytes",
	"Kept output of earlier commands: its size, its age":                "outputlog.MaxTotalBytes outputlog.MaxAge",
	"Output streamed to the editor":                                     "shell.MaxStreamBytes",
	"Jobs that run at once, and ended jobs that are listed":             "background.MaxRunning background.maxEnded",
	"The wait for a job to take its input":                              "tools.inputWait",
	"The wait for you to save before a command":                         "tools.saveWait",
	"Secret files that bubblewrap hides":                                "shell.maxHidden",
	"The time of a hook or a formatter":                                 "hook.DefaultTimeout",
	"What is shown of a hook's words":                                   "hook.maxMessageBytes",
	"Times that hooks send the model back in a turn":                    "agent.maxSendBacks",
	"A file to format, and the formatter's diff for the model":          "agent.maxFormattedBytes agent.maxFormatDiffBytes",
	"Time to start, for a call":                                         "mcp.startTimeout mcp.callTimeout",
	"Time for a resource or a prompt":                                   "mcp.readTimeout",
	"A server's prompts, resources or templates":                        "mcp.maxListed",
	"A server's instructions":                                           "mcp.maxInstructionBytes",
	"Time to sign in, and to renew a token":                             "oauth.loginTimeout oauth.renewTimeout",
	"A message from a server":                                           "mcp.maxMessageBytes",
	"Text of a result":                                                  "mcp.MaxTextBytes",
	"Images of a result, and each in base64":                            "mcp.MaxImages mcp.MaxImageBytes",
	"Tools of a server":                                                 "mcp.maxTools",
	"A tool's schema":                                                   "mcp.maxSchemaBytes",
	"Nesting of that schema, and the tool's description":                "mcp.maxSchemaDepth mcp.maxDescriptionBytes",
	"What one delete keeps":                                             "tools.maxUndoableDelete",
	"The originals of one recorded command, and again of ignored files": "record.MaxOriginalBytes",
	"A file that is copied for observed commands":                       "snapshot.MaxFileSize",
	"What is copied for observed commands: entries, their contents":     "snapshot.MaxEntries snapshot.MaxTotalSize",
	"A workspace's journal":                                             "journal.MaxAge journal.maxBytes",
	"Changes in a question or a result, and their diffs":                "workspace.maxShownChanges workspace.maxShownBytes",
	"Text for which `agent/changes` gives hunks":                        "journal.maxHunkBytes",
	"Text for which `agent/review` gives hunks":                         "journal.maxReviewBytes",
	"Lines of a file that has hunks, and its hunks":                     "text.MaxDiffLines journal.maxHunks",
	"Files of a created or deleted folder that are listed":              "workspace.maxUnfoldedFiles",
	"A diff or output in a chat file":                                   "chatfile.maxCodeBlockBytes",
}

// tuning are the constants that are named like limits, but only shorten a message or bound an inner step.
const tuning = `
complete.maxCandidates wire.maxShortReplyBytes
mcp.maxBranches mcp.maxInlined mcp.maxInlinedBytes
journal.maxAttempts journal.maxComparisons terminal.maxListedFiles prompt.maxStatusLines
agent.maxInstructedPaths chatfile.maxChatsSearched chatfile.maxQuotedBytes chatfile.maxRefusals
lsp.maxQuestionBytes policy.maxAllowedPaths tools.maxListingBytes tools.maxLocations tools.maxPathWarnings
agent.maxAllowedPaths agent.maxQuotedBytes chatfile.maxOutputLines config.maxProblems history.maxHeaderBytes
history.maxTitleRunes lsp.maxJoinedBytes source.maxLineBytes lsp.maxQuestionLines lsp.maxQuotedBytes
lsp.maxRefusals source.maxScannedBytes source.maxTermBytes mcp.maxNameBytes mcp.maxPages mcp.maxReportBytes mcp.maxTitleBytes
openaichat.maxLeadingSpace search.MaxSkipped search.maxClassSize search.maxDFAMemory search.maxHeld search.maxIncludeDepth
search.maxShapeLength search.maxShapes search.maxWorkers rpc.maxTopLevelBytes setup.maxEntriesSeen
shell.maxNamedPaths shell.maxStashLogBytes record.MaxResultBytes intercept.maxLinks intercept.maxWaiting
shell.maxClaimTries shell.maxIndexBytes shell.maxPointerBytes shell.maxRedrawBytes
cmdline.maxWrapperWords source.maxBlockLines source.maxCommentLines terminal.maxLineBytes text.maxAmbiguous text.maxChunk
text.maxComparisons text.maxListedLines text.maxProbedLines text.maxSearchCost text.maxShownBytes text.maxShownLines
web.maxNesting web.maxTableCells patch.maxComparisons tools.maxErrorPageBytes tools.maxCountedBytes
tools.maxFaults tools.maxLoadedForRead tools.maxSummaryBytes wire.maxCorrections wire.maxErrorBytes wire.maxQuoteRunes`

var units = map[string]int64{
	"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30,
	"s": int64(time.Second), "min": int64(time.Minute), "days": int64(24 * time.Hour),
	"Millisecond": int64(time.Millisecond), "Second": int64(time.Second), "Minute": int64(time.Minute), "Hour": int64(time.Hour),
}

func TestTheTableHasTheCodesFigures(t *testing.T) {
	manual, err := os.ReadFile(testenv.Root() + "/docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	constants, rows := readConstants(t), 0
	figure := regexp.MustCompile(`(\d+(?:,\d{3})*)(?: ([KMG]iB|s|min|days)\b)?`)
	for _, row := range regexp.MustCompile(`(?m)^\| (.*?) \| (.*?) \|`).FindAllStringSubmatch(string(manual), -1) {
		var stated, coded []int64
		for _, match := range figure.FindAllStringSubmatch(row[2], -1) {
			number, _ := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 64)
			stated = append(stated, number*units[match[2]])
		}
		for name := range strings.FieldsSeq(documented[row[1]]) {
			value, _ := constant.Int64Val(evaluate(constants[name]))
			coded = append(coded, value)
			delete(constants, name)
		}
		rows += min(len(coded), 1)
		if !slices.Equal(stated, coded) {
			t.Errorf("%q says %v, and the constants %q are %v", row[1], stated, documented[row[1]], coded)
		}
	}
	if rows != len(documented) {
		t.Errorf("the table has %d of %d rows", rows, len(documented))
	}
	for name := range constants {
		if strings.Contains(strings.ToLower(name), ".max") && !slices.Contains(strings.Fields(tuning), name) {
			t.Errorf("%s is neither in docs/limits.md nor listed as tuning", name)
		}
	}
}

// readConstants parses the source, as most are not exported, and some are for one system only.
func readConstants(t *testing.T) map[string]ast.Expr {
	constants := map[string]ast.Expr{}
	read := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasSuffix(path.Dir(name), "test") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), testenv.Root()+"/"+name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.CONST {
				for _, spec := range group.Specs {
					for i, value := range spec.(*ast.ValueSpec).Values {
						constants[file.Name.Name+"."+spec.(*ast.ValueSpec).Names[i].Name] = value
					}
				}
			}
		}
		return nil
	}
	for _, folder := range []string{"agent", "cmd", "internal", "lsp", "tools"} {
		if err := fs.WalkDir(os.DirFS(testenv.Root()), folder, read); err != nil {
			t.Fatal(err)
		}
	}
	return constants
}

func evaluate(expression ast.Expr) constant.Value {
	switch e := expression.(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(e.Value, e.Kind, 0)
	case *ast.SelectorExpr:
		return constant.MakeInt64(units[e.Sel.Name])
	case *ast.BinaryExpr:
		if e.Op == token.SHL {
			places, _ := constant.Uint64Val(evaluate(e.Y))
			return constant.Shift(evaluate(e.X), e.Op, uint(places))
		}
		return constant.BinaryOp(evaluate(e.X), e.Op, evaluate(e.Y))
	}
	return constant.MakeUnknown()
}
