//go:build unix

package external

import (
	"os"
	"os/exec"
	"syscall"
)

// giveOwnGroup makes the program lead a process group, which its children join. A terminal's Ctrl-C then reaches only
// vefkit, which does not mistake it for a crash.
func giveOwnGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func signalGroup(leader *os.Process, signal syscall.Signal) {
	_ = syscall.Kill(-leader.Pid, signal) // which fails if the group is empty already
}
