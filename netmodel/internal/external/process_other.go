//go:build !unix

package external

import (
	"os"
	"os/exec"
	"syscall"
)

// Without process groups, only the program itself is killed. Its children see their input end.

func giveOwnGroup(*exec.Cmd) {}

func signalGroup(*os.Process, syscall.Signal) {}
