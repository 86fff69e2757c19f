//go:build unix

package local

import (
	"os/exec"
	"syscall"
)

// endChildrenToo makes the time limit reach what a wrapper script has started.
func endChildrenToo(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
