package intercept

import "golang.org/x/sys/unix"

var olderSteps = []step{sys("move moved dir/g", unix.SYS_RENAMEAT, here, "moved", dirFD, "g")}
