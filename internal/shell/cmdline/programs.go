package cmdline

import "strings"

// These are the kinds of program that the rules know, each as a space-separated list.
const (
	// shells run text as commands.
	shells = "sh bash dash zsh ksh fish ash csh tcsh pwsh powershell cmd eval source . trap alias su ssh watch script parallel"

	// wrappers run the command that is in their arguments.
	wrappers = "env sudo doas command builtin exec nohup nice ionice time timeout setsid stdbuf xargs find fd chroot flock " +
		"strace ltrace taskset unshare nsenter busybox caffeinate npx pnpx bunx uvx direnv mise"

	destructivePrograms = "rm rmdir mv cp ln dd shred truncate tee chmod chown chgrp install rsync scp tar unzip patch " +
		"kill pkill killall mkfs mount umount shutdown reboot systemctl launchctl crontab curl wget nc socat " +
		"psql mysql sqlite3 redis-cli mongosh set shopt hash enable"

	// plainPrograms do the same kind of thing whatever their arguments.
	plainPrograms = "ls cat head tail wc grep egrep fgrep echo printf pwd cd which stat file du df diff cmp cut tr nl basename dirname " +
		"realpath true false sleep mkdir touch jq"

	// checkers also do the same whatever their arguments, but they run the project's code or settings.
	checkers = "pytest jest vitest mocha tsc eslint prettier mypy pyright black gofmt rustfmt rspec phpunit ctest"

	// projectTools take a subcommand or a target first, where an unknown program may take a file.
	projectTools = "make just go cargo npm pnpm yarn uv mvn mvnw gradle gradlew dotnet swift docker podman kubectl aws gcloud az"

	// openSubcommands run, fetch or destroy whatever their arguments name.
	openSubcommands = "run exec x dlx eval shell api env config install i add get create init rm remove uninstall delete destroy " +
		"drop prune clean reset kill push publish apply deploy"
)

func isInterpreter(name string) bool {
	return oneOf(name, shells) || oneOf(strings.TrimRight(name, "0123456789."),
		"python pypy py node nodejs deno bun tsx ts-node ruby perl php lua luajit rscript julia java osascript awk gawk sed")
}
