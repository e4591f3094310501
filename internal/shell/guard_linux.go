package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"agent-ls/internal/shell/intercept"
	"agent-ls/internal/workspace"
)

// maxNamedPaths bounds the paths that the guard remembers for a hint.
const maxNamedPaths = 20

// A guard sees each call of a command that would change a path. It refuses those that would make or change a protected
// file, which a mount cannot do for a name that does not exist, and passes the others on to the command's Recorder.
type guard struct {
	job *job
	// fixed holds the paths in which nothing may change, and leadsToFixed the folders above them.
	fixed, leadsToFixed map[string]bool
	// madeFolders holds the folders that the command made. It may fill those as it likes, as a project generator does.
	madeFolders map[string]bool
	absent      *absentPaths

	// These are named in the hint: what was refused, and the protected files that were made in new folders.
	refused, generated []string
}

// startGuard guards the job's command, with paths that must stay as they are beside the protected names.
func (j *job) startGuard(fixed []string) error {
	g := &guard{job: j, fixed: map[string]bool{}, leadsToFixed: map[string]bool{}, madeFolders: map[string]bool{}}
	fixed = slices.Concat(fixed, j.Policy.protectedPaths())
	for _, path := range fixed {
		g.fixed[path] = true
		for _, dir := range ancestors(path) {
			g.leadsToFixed[dir] = true
		}
	}
	g.absent = j.watchAbsent(fixed)
	listener, err := intercept.Listen(g)
	if err != nil {
		return err
	}
	j.spec.Extra = listener.Socket
	stop := sync.OnceFunc(listener.Close)
	j.cleanups = append(j.cleanups, stop)
	j.afterwards = append(j.afterwards, func(result *Result) {
		stop()
		g.report(result)
	})
	return nil
}

// Before implements intercept.Handler.
func (g *guard) Before(call intercept.Call) error {
	for _, path := range call.Paths() {
		if g.forbids(call, path) {
			// git diff tries to refresh the index, and does well without.
			if filepath.Base(path) != "index.lock" {
				g.remember(&g.refused, path)
			}
			return syscall.EROFS
		}
	}
	if g.job.Recorder != nil {
		if err := g.job.Recorder.Before(call); err != nil {
			return err
		}
	}
	if g.makesNewFolder(call) {
		g.madeFolders[call.Path] = true
	}
	if call.Op != intercept.Remove && call.Op != intercept.SetMode {
		g.absent.callStarts()
	}
	return nil
}

// Unreadable implements intercept.Handler.
func (g *guard) Unreadable() {
	g.absent.callStarts()
	if g.job.Recorder != nil {
		g.job.Recorder.Unreadable()
	}
}

// Tick implements intercept.Handler.
func (g *guard) Tick(idle bool) {
	if idle {
		g.absent.callsHaveReturned()
	}
	if g.job.Recorder != nil {
		g.job.Recorder.Tick(idle)
	}
}

func (g *guard) makesNewFolder(call intercept.Call) bool {
	movesOwnFolder := call.Op == intercept.Move && g.madeFolders[call.From]
	return (call.Op == intercept.MakeFolder || movesOwnFolder) && withinAny(call.Path, g.job.Policy.Folders) && !present(call.Path)
}

func (g *guard) forbids(call intercept.Call, path string) bool {
	switch {
	case !withinAny(path, g.job.access.writable):
		return false // The kernel refuses it, or it is the command's own temporary file.
	case call.Op == intercept.MakeFolder && present(path):
		return false // mkdir -p must be told that the folder exists.
	case g.fixed[path] || slices.ContainsFunc(ancestors(path), func(dir string) bool { return g.fixed[dir] }):
		return true
	case g.leadsToFixed[path] && (call.Moves() || call.Op == intercept.MakeLink):
		return true // That would carry a protected path away, or put another tree in its place.
	}
	return g.hasProtectedName(path)
}

// hasProtectedName applies the protected names below the top of a workspace folder.
func (g *guard) hasProtectedName(path string) bool {
	index := slices.IndexFunc(g.job.Policy.Folders, func(folder string) bool { return within(path, folder) })
	if index < 0 {
		return false
	}
	if workspace.IsChat(path) {
		return true
	}
	dir, inNewFolder := g.job.Policy.Folders[index], false
	for name := range strings.SplitSeq(strings.TrimPrefix(path[len(dir):], "/"), "/") {
		entry := filepath.Join(dir, name)
		isProtected := slices.ContainsFunc(g.job.Policy.Protected, func(protected string) bool { return strings.EqualFold(protected, name) })
		// Git takes any folder with a HEAD in it for a repository, and obeys the config beside it.
		startsRepository := (strings.EqualFold(name, ".git") || name == "HEAD") && !present(entry)
		switch {
		case workspace.IsDependencies(name):
			return false
		case (isProtected || startsRepository) && !inNewFolder:
			return true
		case isProtected || startsRepository:
			g.remember(&g.generated, entry)
			return false
		case strings.EqualFold(name, ".git"):
			return false
		}
		dir, inNewFolder = entry, inNewFolder || g.madeFolders[entry]
	}
	return false
}

func (g *guard) remember(paths *[]string, path string) {
	if len(*paths) < maxNamedPaths && !slices.Contains(*paths, path) {
		*paths = append(*paths, path)
	}
}

func (g *guard) report(result *Result) {
	if len(g.refused) > 0 {
		result.addHint("The sandbox refused to change " + g.job.Policy.listNames(g.refused) +
			": commands may not touch .git, chat files, secrets, or what git or an editor runs by itself." + askUnsandboxed)
	}
	if generated := slices.DeleteFunc(g.generated, func(path string) bool { return !present(path) }); len(generated) > 0 {
		result.addHint("The command made " + g.job.Policy.listNames(generated) + ", which git or an editor obeys once it is opened there.")
	}
	g.absent.report(result)
}
