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

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // which fails if the group is empty already
}
