package policy

import (
	"fmt"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
)

func on(tool string, action Action, access Access, names ...string) Effects {
	call := Effects{Tool: tool, Action: action}
	for _, name := range names {
		call.Paths = append(call.Paths, Path{
			Access: access, Name: name, Rel: name, ResolvedName: name, Real: "/ws/" + name,
			Secret: strings.HasSuffix(name, ".env"), Protected: strings.HasPrefix(name, ".vscode"),
		})
	}
	return call
}

func read(name string) Effects     { return on("file_read", Read, Reads, name) }
func edit(name string) Effects     { return on("file_edit", Edit, Changes, name) }
func move(from, to string) Effects { return on("file_move", Move, Moves, from, to) }

func command(line string, reach Reach) Effects {
	return Effects{Tool: "shell_run", Action: Execute, Command: &Command{Line: line, Reach: reach}}
}

func fetch(host Host) Effects { return Effects{Tool: "web_fetch", Action: Fetch, Host: &host} }

func patch(parts ...Effects) Effects {
	call := Effects{Tool: "apply_patch", Action: Edit}
	for _, part := range parts {
		call.AddPart(part)
	}
	return call
}

func with(call Effects, change func(*Effects)) Effects {
	change(&call)
	return call
}

func rules(texts ...string) (parsed []Rule) {
	for _, text := range texts {
		rule := ParseRule(text)
		rule.PatternIsSensitive = strings.HasSuffix(rule.Pattern, ".env")
		parsed = append(parsed, rule)
	}
	return parsed
}

func TestDecide(t *testing.T) {
	const plan, autoEdit, auto = agentproto.ModePlan, agentproto.ModeAutoEdit, agentproto.ModeAuto
	var (
		mkdir        = on("directory_create", CreateFolder, Changes, "d")
		remove       = on("file_delete", Delete, Changes, "a")
		removeTree   = on("directory_delete", DeleteTree, Changes, "d")
		removeHuge   = with(remove, func(e *Effects) { e.Irreversible = true })
		search       = on("file_search", Search, Lists, "private")
		docs         = fetch(Host{Name: "docs.test"})
		local        = fetch(Host{Name: "127.0.0.1", Port: 3000, Private: true})
		mcp          = Effects{Tool: "mcp_db_query", Action: CallServer}
		test         = command("go test ./...", Sandboxed)
		testInGaps   = with(command("go test ./...", Sandboxed), func(e *Effects) { e.Command.PartialSandbox = true })
		look         = with(command("git status", Sandboxed), func(e *Effects) { e.Command.ReadOnly = true })
		lookAtSecret = with(command("git log -p", Sandboxed), func(e *Effects) { e.Command.ReadOnly, e.Command.MayShowSecret = true, true })
		throughLink  = with(edit("src/link/b"), func(e *Effects) { e.Paths[0].Rel, e.Paths[0].ResolvedName = "lib/b", "lib/b" })
	)
	verdicts := map[Reason]Verdict{
		DenyRule: Refuse, EarlierDenial: Refuse, PlanMode: Refuse, AlwaysAsks: Ask, NotAllowed: Ask,
		NoCommands: Refuse, AutoMode: Run, OnlyLooks: Run, Unconfined: Run,
		WithinAutoRisk: Run, AutoEditMode: Run, InlineEdit: Run, Allowed: Run,
	}
	for _, c := range []struct {
		name string
		call Effects
		in   Situation
		want Reason
	}{
		{"a read", read("a"), Situation{}, WithinAutoRisk},
		{"a read of a secret", read(".env"), Situation{AutoRisk: "medium"}, NotAllowed},
		{"a new folder", mkdir, Situation{AutoRisk: "low"}, WithinAutoRisk},
		{"an edit", edit("a"), Situation{AutoRisk: "low"}, NotAllowed},
		{"an edit within approval.auto", edit("a"), Situation{AutoRisk: "medium"}, WithinAutoRisk},
		{"a protected file", edit(".vscode/tasks.json"), Situation{AutoRisk: "medium"}, NotAllowed},
		{"a whole folder", removeTree, Situation{AutoRisk: "high", Allow: rules("change")}, AlwaysAsks},
		{"what undo cannot keep", removeHuge, Situation{AutoRisk: "high", Allow: rules("change")}, AlwaysAsks},
		{"a command that waits for a save", with(test, func(e *Effects) { e.WaitsForSave = true }), Situation{AutoRisk: "high"}, AlwaysAsks},

		{"plan: a read", read("a"), Situation{Mode: plan}, WithinAutoRisk},
		{"plan: a read of a secret", read(".env"), Situation{Mode: plan}, NotAllowed},
		{"plan: an allowed read of a secret", read(".env"), Situation{Mode: plan, Allow: rules("file_read:.env")}, Allowed},
		{"plan: an allowed change", mkdir, Situation{Mode: plan, AutoRisk: "high", Allow: rules("change")}, PlanMode},
		{"plan: a command", test, Situation{Mode: plan, Allow: rules("shell_run")}, PlanMode},
		{"plan: an MCP call", mcp, Situation{Mode: plan}, PlanMode},
		{"auto-edit: an edit", edit("a"), Situation{Mode: autoEdit}, AutoEditMode},
		{"auto-edit: a move", move("a", "b"), Situation{Mode: autoEdit}, AutoEditMode},
		{"auto-edit: a delete", remove, Situation{Mode: autoEdit}, NotAllowed},
		{"auto-edit: a secret", edit(".env"), Situation{Mode: autoEdit}, NotAllowed},
		{"auto-edit: a command", test, Situation{Mode: autoEdit}, NotAllowed},
		{"auto: an edit", edit("a"), Situation{Mode: auto}, AutoMode},
		{"auto: a delete", remove, Situation{Mode: auto}, AutoMode},
		{"auto: a whole folder", removeTree, Situation{Mode: auto}, AutoMode},
		{"auto: a folder with a secret", on("directory_delete", DeleteTree, Changes, "d", "d/.env"), Situation{Mode: auto}, AlwaysAsks},
		{"auto: what undo cannot keep", removeHuge, Situation{Mode: auto}, AlwaysAsks},
		{"auto: a read of a secret", read(".env"), Situation{Mode: auto}, NotAllowed},
		{"auto: a protected file", edit(".vscode/tasks.json"), Situation{Mode: auto}, NotAllowed},
		{"auto: a command", test, Situation{Mode: auto}, AutoMode},
		{"auto: a partial sandbox", testInGaps, Situation{Mode: auto}, NotAllowed},
		{"auto: the network", command("go get a", Network), Situation{Mode: auto}, NotAllowed},
		{"auto: no sandbox", command("git commit", Unsandboxed), Situation{Mode: auto}, NotAllowed},
		{"auto: a secret in git", lookAtSecret, Situation{Mode: auto}, NotAllowed},
		{"auto: an MCP call", mcp, Situation{Mode: auto}, NotAllowed},
		{"auto: a deny rule", test, Situation{Mode: auto, Deny: rules("shell_run:go *")}, DenyRule},
		{"auto: a command, with every change denied", test, Situation{Mode: auto, Deny: rules("change")}, NotAllowed},
		{"a command that looks", look, Situation{}, OnlyLooks},
		{"a command that looks at a secret", lookAtSecret, Situation{}, NotAllowed},
		{"plan: a command that looks", look, Situation{Mode: plan}, OnlyLooks},
		{"plan: a command that looks at a secret", lookAtSecret, Situation{Mode: plan}, NotAllowed},
		{"plan with no commands", look, Situation{Mode: plan, NoCommands: true}, PlanMode},
		{"no commands", test, Situation{Mode: auto, NoCommands: true}, NoCommands},
		{"unconfined: what undo cannot keep", removeHuge, Situation{Unconfined: true}, Unconfined},
		{"unconfined: a deny rule", edit("a"), Situation{Unconfined: true, Deny: rules("change")}, DenyRule},
		{"an inline edit", edit("a"), Situation{WithinInlineEdit: true}, InlineEdit},
		{"an inline edit that a rule denies", edit("a"), Situation{WithinInlineEdit: true, Deny: rules("change")}, DenyRule},
		{"after a denial: a change", mkdir, Situation{AfterDenial: true, AutoRisk: "high"}, EarlierDenial},
		{"after a denial: a secret", read(".env"), Situation{AfterDenial: true}, EarlierDenial},
		{"after a denial: a read", read("a"), Situation{AfterDenial: true}, WithinAutoRisk},

		{"allow: a glob", edit("src/x/a.go"), Situation{Allow: rules("change:src/**")}, Allowed},
		{"allow: a name at any depth", edit("src/a.md"), Situation{Allow: rules("file.edit:*.md")}, Allowed},
		{"allow: half of a move", move("src/a", "lib/a"), Situation{Allow: rules("change:src/**")}, NotAllowed},
		{"allow: a link out of the glob", throughLink, Situation{Allow: rules("change:src/**")}, NotAllowed},
		{"allow: a secret under a glob", edit("src/.env"), Situation{Allow: rules("change:src/**", "change")}, NotAllowed},
		{"allow: an MCP server", mcp, Situation{Allow: rules("mcp_db_*")}, Allowed},
		{"allow: a pattern for a call with no paths", mcp, Situation{Allow: rules("mcp_db_*:x")}, NotAllowed},
		{"allow: a command", test, Situation{Allow: rules("shell_run:go test *")}, Allowed},
		{"allow: a wider reach", test, Situation{Allow: rules("shell_unsandboxed:go test *")}, Allowed},
		{"allow: a narrower reach", command("go test", Network), Situation{Allow: rules("shell_run")}, NotAllowed},
		{"allow: half of a command line", command("go test; rm a", Sandboxed), Situation{Allow: rules("shell_run:go test *")}, NotAllowed},

		{"allowance: the tool", edit("b"), Situation{Allowances: AllowancesFor(edit("a"))}, Allowed},
		{"allowance: another tool", move("a", "b"), Situation{Allowances: AllowancesFor(edit("a"))}, NotAllowed},
		{"for the conversation: another change", move("a", "b"), Situation{Allowances: ForConversation(edit("a"))}, Allowed},
		{"for the conversation: a delete", remove, Situation{Allowances: ForConversation(edit("a"))}, NotAllowed},
		{"for the conversation: a secret", edit(".env"), Situation{Allowances: ForConversation(edit("a"))}, NotAllowed},
		{"for the conversation: a command", test, Situation{Allowances: ForConversation(edit("a"))}, NotAllowed},
		{"allowance: the secret", read(".env"), Situation{Allowances: AllowancesFor(read(".env"))}, Allowed},
		{"allowance: another secret", read("b.env"), Situation{Allowances: AllowancesFor(read(".env"))}, NotAllowed},
		{"allowance: the command", command("go test ./a", Sandboxed), Situation{Allowances: AllowancesFor(test)}, Allowed},
		{"allowance: a weaker sandbox", testInGaps, Situation{Allowances: AllowancesFor(test)}, NotAllowed},

		{"fetch: in auto mode", docs, Situation{Mode: auto}, NotAllowed},
		{"fetch: in plan mode", docs, Situation{Mode: plan}, NotAllowed},
		{"fetch: any host", docs, Situation{Allow: rules("web_fetch")}, Allowed},
		{"fetch: a host's rule", docs, Situation{Allow: rules("web_fetch:Docs.Test:443")}, Allowed},
		{"fetch: its parent's rule", docs, Situation{Allow: rules("web_fetch:test")}, NotAllowed},
		{"fetch: a command's rule", docs, Situation{Allow: rules("shell_network")}, NotAllowed},
		{"fetch: the host's allowance", docs, Situation{Allowances: ForConversation(docs)}, Allowed},
		{"fetch: another host's allowance", docs, Situation{Allowances: AllowancesFor(local)}, NotAllowed},
		{"fetch: a private address that nothing names", local, Situation{AutoRisk: "high", Allow: rules("*", "web_fetch:*")}, NotAllowed},
		{"fetch: a private address by name", local, Situation{Allow: rules("web_fetch:localhost")}, Allowed},
		{"fetch: another port", local, Situation{Allow: rules("web_fetch:localhost:4000")}, NotAllowed},
		{"fetch: no network", docs, Situation{Allow: rules("web_fetch"), Deny: rules("shell_network")}, DenyRule},
		{"fetch: no network for one command", docs, Situation{Deny: rules("shell_network:curl *")}, NotAllowed},
		{"fetch: a denied parent", docs, Situation{Deny: rules("web_fetch:test")}, DenyRule},

		{"patch: each part allowed", patch(edit("b"), remove), Situation{Allow: rules("file_edit", "file_delete:a")}, Allowed},
		{"patch: one part not allowed", patch(edit("b"), remove), Situation{Allow: rules("file_edit")}, NotAllowed},
		{"patch: its own rule", patch(edit("b"), remove), Situation{Allow: rules("apply_patch")}, Allowed},
		{"patch: one part denied", patch(edit("b"), remove), Situation{Mode: plan, Deny: rules("file_delete")}, DenyRule},
		{"patch: another part's path denied", patch(edit("b"), remove), Situation{Mode: auto, Deny: rules("file_delete:b")}, AutoMode},
		{"patch: its allowances", move("a", "b"), Situation{Allowances: AllowancesFor(patch(edit("a"), move("a", "c")))}, Allowed},
		{"patch: no answer lasts", edit("b"), Situation{Allowances: ForConversation(patch(edit("b"), removeHuge))}, NotAllowed},

		{"deny wins", edit("a"), Situation{AutoRisk: "high", Allow: rules("change"), Deny: rules("change:A")}, DenyRule},
		{"deny: where a link leads", throughLink, Situation{Deny: rules("change:lib")}, DenyRule},
		{"deny: a change rule and a read", read("a"), Situation{Deny: rules("change")}, WithinAutoRisk},
		{"deny: the network and a sandboxed command", test, Situation{Deny: rules("shell_network")}, NotAllowed},
		{"deny: the network and no sandbox", command("ls", Unsandboxed), Situation{Deny: rules("shell_network")}, DenyRule},
		{"deny: a command at any reach", command("ls; rm a", Network), Situation{Deny: rules("shell_run:rm *")}, DenyRule},
		{"deny reading: a lookup", on("code_lookup", Search, Reads, "private/a"), Situation{Deny: rules("*_read:private")}, DenyRule},
		{"deny reading: a search skips the file itself", search, Situation{Deny: rules("file_read:private")}, WithinAutoRisk},
		{"deny reading: an edit", edit("private/a"), Situation{Deny: rules("file_read:private")}, NotAllowed},
		{"deny reading: a move", move("private/a", "a"), Situation{Deny: rules("file_read:private")}, DenyRule},
		{"deny reading by a wildcard: a move", move("private/a", "a"), Situation{Deny: rules("file_r*:private/**")}, DenyRule},
		{"deny searching: a move", move("private/a", "a"), Situation{Deny: rules("file_search:private")}, DenyRule},
		{"deny reading: a rename that moves", on("code_rename", Edit, Moves, "private/a"), Situation{Deny: rules("*read:private")}, DenyRule},
	} {
		if got := Decide(c.call, c.in); got.Reason != c.want || got.Verdict != verdicts[c.want] {
			t.Errorf("%s: got %s as %s, want %s as %s", c.name, got.Verdict, got.Reason, verdicts[c.want], c.want)
		}
	}
}

func TestRiskFollowsFromTheEffects(t *testing.T) {
	var got []agentproto.Risk
	for _, call := range []Effects{
		{}, read("a"), read(".env"), on("directory_create", CreateFolder, Changes, "d"), edit("a"), edit(".vscode/a"),
		command("ls", Sandboxed), command("ls", Network), on("directory_delete", DeleteTree, Changes, ".env"),
	} {
		got = append(got, call.Risk())
	}
	if want := "[safe safe high low medium high medium high critical]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
