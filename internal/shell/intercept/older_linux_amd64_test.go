package intercept

import "golang.org/x/sys/unix"

var olderSteps = []step{
	sys("", unix.SYS_OPEN, "link", unix.O_RDONLY),
	sys("write  dir/file", unix.SYS_OPEN, "link", unix.O_WRONLY),
	sys("create  a", unix.SYS_CREAT, "a", 0o644),
	sys("folder  b", unix.SYS_MKDIR, "b", 0o755),
	sys("link  c", unix.SYS_MKNOD, "c", unix.S_IFREG|0o644),
	sys("link  d", unix.SYS_SYMLINK, "a", "d"),
	sys("link a e", unix.SYS_LINK, "a", "e"),
	sys("mode  a", unix.SYS_CHMOD, "d", 0o600),
	sys("move d f", unix.SYS_RENAME, "d", "f"),
	sys("move f dir/g", unix.SYS_RENAMEAT, here, "f", dirFD, "g"),
	sys("remove  link", unix.SYS_UNLINK, "link"),
	sys("remove  b", unix.SYS_RMDIR, "b"),
}
