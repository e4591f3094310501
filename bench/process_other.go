//go:build !linux

package main

import (
	"errors"
	"os/exec"
)

var errNeedsLinux = errors.New("that needs Linux")

func cutNetwork(*exec.Cmd) error { return errNeedsLinux }

func flushDisks() {}

func usageOf(int) (usage, error) { return usage{}, errNeedsLinux }

func watchOpens(string) (opened func() bool, stop func(), err error) { return nil, nil, errNeedsLinux }
