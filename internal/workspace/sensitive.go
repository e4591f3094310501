package workspace

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agent-ls/internal/agentproto"
)

// Names are compared in lower case throughout: on many file systems ".GIT" is ".git".

// ProtectedNames are the files and folders that agent-ls, an editor or a git hook manager runs or obeys without asking.
var ProtectedNames = []string{
	".agent-ls.toml", ".vscode", ".helix", ".zed", ".nvim.lua", ".nvimrc", ".exrc",
	".dir-locals.el", ".dir-locals-2.el", ".husky",
	".vimrc", ".lazy.lua", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml",
}

// ChatSuffix ends the name of a chat file.
const ChatSuffix = ".chat.md"

// ChatsDir is where agent-ls makes chat files, within a workspace folder. It is ignored by git.
const ChatsDir = ".agent-ls/chats"

var keyStores = []string{
	".ssh", ".aws", ".gnupg", ".azure", ".kube", ".docker", ".password-store", ".git-credentials",
	".netrc", ".npmrc", ".pypirc", ".vault-token", ".cargo/credentials", ".cargo/credentials.toml",
	".config/gcloud", ".config/gh", ".config/git/credentials", ".config/op", ".local/share/keyrings",
	".terraform.d/credentials.tfrc.json", ".cache/huggingface/token", "Library/Keychains",
}

func privatePaths(home string, own []string) []string {
	paths := slices.Clone(own)
	if home != "" {
		for _, name := range keyStores {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	for i, p := range paths {
		paths[i] = realPath(p)
	}
	return paths
}

// Private lists the user's key stores and agent-ls's own settings and state, which no tool may touch.
func (w *Workspace) Private() []string { return w.private() }

// PrivateIn returns a test for the private paths of a folder, or nil where it holds none.
func (w *Workspace) PrivateIn(folder Folder) func(rel string) bool {
	var inside []string
	for _, p := range w.private() {
		if Within(folder.Real, p) {
			inside = append(inside, relativeTo(folder.Real, p))
		}
	}
	if inside == nil {
		return nil
	}
	return func(rel string) bool {
		return slices.ContainsFunc(inside, func(p string) bool { return withinFold(p, rel) })
	}
}

func withinFold(dir, p string) bool { return Within(strings.ToLower(dir), strings.ToLower(p)) }

func (w *Workspace) refusePrivate(p Path) error {
	lower := strings.ToLower(p.Real)
	if slices.ContainsFunc(w.privateInLowerCase(), func(dir string) bool { return Within(dir, lower) }) {
		return Errorf(agentproto.CodeAccessDenied,
			"Access denied: %s holds keys, or agent-ls's own settings or state. Ask the user for what you need from it.", p.Name)
	}
	return nil
}

// CheckChangeable refuses a path in .git, or in a read-only folder.
func (w *Workspace) CheckChangeable(p Path) error {
	if p.readOnly {
		return Errorf(agentproto.CodeOutsideWorkspace, "%s is outside the workspace, so it can be read but not changed.", p.Name)
	}
	if !w.unconfined && (IsInGit(p.Name) || IsInGit(p.rel)) {
		return Errorf(agentproto.CodeAccessDenied, "Access denied: %s belongs to git. Use a git command instead.", p.Name)
	}
	return nil
}

// CheckRemovable refuses to delete or move a path in .git, a workspace folder, or a folder that holds one or something private.
func (w *Workspace) CheckRemovable(p Path, verb string) error {
	if w.HoldsFolder(p.Real) {
		return ErrRoot(verb)
	}
	if slices.ContainsFunc(w.private(), func(dir string) bool { return withinFold(p.Real, dir) && exists(dir) }) {
		return Errorf(agentproto.CodeAccessDenied, "Access denied: %s holds keys, or agent-ls's own settings or state.", p.Name)
	}
	return w.CheckChangeable(p)
}

// HoldsFolder reports whether a clean absolute path is a workspace folder or above one.
func (w *Workspace) HoldsFolder(abs string) bool {
	return slices.ContainsFunc(w.Folders(), func(f Folder) bool {
		return Within(abs, f.Dir) || Within(abs, f.Real) || withinFold(abs, f.Real) && sameFile(abs, f.Real[:min(len(abs), len(f.Real))])
	})
}

// ErrRoot refuses to delete or move a workspace folder.
func ErrRoot(verb string) error {
	return Errorf(agentproto.CodeAccessDenied, "Cannot %s workspace root directory", verb)
}

// IsInGit reports whether a slash path has a .git component.
func IsInGit(name string) bool { return hasComponent(name, ".git") }

// IsProtected reports whether changing a slash path could run code, or speak for the user in a chat file.
func IsProtected(name string) bool {
	return hasComponent(name, ProtectedNames...) || IsChat(name)
}

// IsChat reports whether a path or URI names a chat file.
func IsChat(name string) bool { return strings.HasSuffix(strings.ToLower(name), ChatSuffix) }

// IsDependencies reports whether a slash path lies among installed dependencies.
func IsDependencies(name string) bool {
	return hasComponent(name, "node_modules", ".venv", "site-packages", "vendor")
}

func hasComponent(name string, components ...string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if slices.ContainsFunc(components, func(c string) bool { return strings.EqualFold(c, part) }) {
			return true
		}
	}
	return false
}

// SetSecrets sets the globs that are secret beside the defaults.
func (w *Workspace) SetSecrets(globs []string) {
	var lower []string
	for _, glob := range globs {
		for _, spelling := range w.Spellings(glob) {
			lower = append(lower, strings.ToLower(spelling))
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.secrets = lower
}

// Spellings returns a glob and its equivalents. Paths are matched relative to their folder, so a glob that
// is absolute or starts with "~/" is restated relative to each folder that it lies in.
func (w *Workspace) Spellings(glob string) []string {
	spellings, abs := []string{glob}, filepath.ToSlash(glob)
	if rest, inHome := strings.CutPrefix(glob, "~/"); inHome {
		abs = path.Join(filepath.ToSlash(w.home), rest)
	}
	if filepath.IsAbs(abs) {
		// A path in a read-only folder is matched by its absolute name, with links resolved.
		spellings = slices.Compact(append(spellings, filepath.ToSlash(realPath(abs))))
	}
	for _, folder := range w.Folders() {
		for _, dir := range slices.Compact([]string{folder.Dir, folder.Real}) {
			if dir = filepath.ToSlash(dir); Within(dir, abs) {
				spellings = append(spellings, cmp.Or(strings.TrimSuffix(abs[len(dir):], "/"), "**"))
			}
		}
	}
	return spellings
}

// IsSecret reports whether p is a secret, by its own name or that of the file it leads to.
func (w *Workspace) IsSecret(p Path) bool {
	isSecret := w.SecretTest()
	return isSecret(p.Name) || isSecret(p.rel) || !p.inFolder() && isSecret(filepath.ToSlash(p.Real))
}

// SecretTest returns a test of slash paths within a folder, for use on many of them.
func (w *Workspace) SecretTest() func(rel string) bool {
	globs := w.SecretGlobs()
	return func(rel string) bool {
		if IsSecretName(path.Base(rel)) && !IsDependencies(rel) {
			return true
		}
		return slices.ContainsFunc(globs, func(glob string) bool { return Covers(glob, strings.ToLower(rel)) })
	}
}

// SecretGlobs returns the globs that are secret beside the defaults.
func (w *Workspace) SecretGlobs() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.secrets
}

// IsSecretName reports whether a file's name makes it a secret by default.
func IsSecretName(base string) bool {
	base = strings.ToLower(base)
	switch ext := path.Ext(base); {
	case strings.HasPrefix(base, ".env."):
		return ext != ".example" && ext != ".sample" && ext != ".template"
	case ext == ".pem", ext == ".key", strings.HasPrefix(base, "id_rsa"), strings.HasPrefix(base, "id_ed25519"):
		return true
	}
	return base == ".env" || base == ".netrc" || base == ".npmrc" || base == ".pypirc"
}

// Covers reports whether a glob of a secret or a deny rule matches a slash path, or a folder above it.
// A glob with no slash matches a name at any depth.
func Covers(glob, name string) bool {
	glob = strings.TrimSuffix(glob, "/")
	anyDepth := !strings.Contains(glob, "/")
	glob = strings.TrimPrefix(glob, "./")
	for ; name != "." && name != "/" && name != ""; name = path.Dir(name) {
		if anyDepth && doublestar.MatchUnvalidated(glob, path.Base(name)) ||
			doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob, "/"+name) {
			return true
		}
	}
	return false
}
