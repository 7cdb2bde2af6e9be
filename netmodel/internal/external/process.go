package external

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
	"unicode"
)

// This file starts the program, says how it has exited, and leaves nothing of it behind.

// grace is how long a program gets to exit once a pipe to it is closed, and again after SIGTERM.
const grace = time.Second

// A process is a running program with the near ends of its pipes.
type process struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	stderr        tail
	exited        chan struct{} // closed once cmd.ProcessState and stderr may be read
}

// startProcess makes the pipes itself, since exec would close its own at the program's exit, with lines still unread.
func startProcess(program Program) (*process, error) {
	p := &process{cmd: exec.Command(program.Path, program.Args...), exited: make(chan struct{})}
	input, stdin, errIn := os.Pipe()
	stdout, output, errOut := os.Pipe()
	defer input.Close()
	defer output.Close()
	p.stdin, p.stdout, p.stderr.copy = stdin, stdout, program.Stderr
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = input, output, &p.stderr
	p.cmd.WaitDelay = grace / 2 // for its children, which may keep its standard error open
	giveOwnGroup(p.cmd)
	err := errors.Join(errIn, errOut)
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.closePipes()
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		signalGroup(p.cmd.Process, syscall.SIGKILL)
		close(p.exited)
	}()
	return p, nil
}

func (p *process) closePipes() {
	p.stdin.Close()
	p.stdout.Close()
}

// awaitExit reports whether the program exits before the time is up and ctx has ended.
func (p *process) awaitExit(ctx context.Context, most time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-ctx.Done():
	case <-time.After(most):
	}
	return false
}

// stop returns once the program has exited or been killed.
func (p *process) stop() {
	p.closePipes()
	if p.awaitExit(context.Background(), grace) {
		return
	}
	signalGroup(p.cmd.Process, syscall.SIGTERM)
	if !p.awaitExit(context.Background(), grace) {
		_ = p.cmd.Process.Kill() // which fails if it has just exited
		<-p.exited
	}
}

// exitError describes the end of a program that has exited.
func (p *process) exitError() error {
	const mostLines = 10
	text := fmt.Sprintf("it has ended (%v)", p.cmd.ProcessState)
	if written := strings.TrimSpace(string(p.stderr.last)); written != "" {
		text += ", and its standard error ends with:"
		lines := strings.Split(written, "\n")
		for _, line := range lines[max(len(lines)-mostLines, 0):] {
			text += "\n    " + printable(line)
		}
	}
	return errors.New(text)
}

// A tail passes a stream on, and keeps its end.
type tail struct {
	copy io.Writer
	last []byte
}

func (t *tail) Write(text []byte) (int, error) {
	const kept = 2000
	t.last = append(t.last, text...)
	t.last = t.last[max(len(t.last)-kept, 0):]
	_, _ = t.copy.Write(text) // the program must not fail because nobody reads its diagnostics
	return len(text), nil
}

// printable makes foreign text safe to show on one line of a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
