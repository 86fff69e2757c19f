//go:build !unix

package local

import "os/exec"

// endChildrenToo has no process groups to use here, so only the plugin itself is ended.
func endChildrenToo(*exec.Cmd) {}
