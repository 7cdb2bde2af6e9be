package external

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync/atomic"
	"time"
)

// This file carries lines to and from the program, and sees to it that no wait for the program lasts for ever.

// A Program says what to run, and for which switches. It must come from the user's own command line, and never from a
// file: whoever wrote that could otherwise run anything.
type Program struct {
	Path string   // run without a shell; a name without a slash is looked up in PATH
	Args []string // without the program's own name
	// Switches is "all", or a list of numbers and of names in Slurm's notation.
	Switches string
	// Timeout is how long the program may take to read its input, or to write a line. It must be positive.
	Timeout time.Duration
	// Stderr receives the program's standard error, from another goroutine.
	Stderr io.Writer
	// Log, if set, receives every line of either side. The caller must see to its errors.
	Log io.Writer
}

// A Fault is an error that is the program's doing.
type Fault struct{ error }

func (f Fault) Unwrap() error { return f.error }

// longestLine bounds the memory that a line without an end can take.
const longestLine = 4096

// A Session is the dialogue with a running program.
type Session struct {
	*process
	program Program
	lines   *bufio.Reader
	unsent  []byte
	// ctx ends when the session is cancelled, times out or is closed. That closes the pipes, and so ends any wait.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// waits rises as each wait for the program begins and ends, so it is odd during one.
	waits   atomic.Int64
	refused bool // the program has not taken some of its input
}

var errTimeout = errors.New("timeout")

// Start runs a program. Once ctx has ended, every call that would wait returns its error. The caller must close the
// session.
func Start(ctx context.Context, program Program) (*Session, error) {
	p, err := startProcess(program)
	if err != nil {
		return nil, fmt.Errorf("the external program cannot be started (%w): give the path of an executable file, "+
			"as in ./switch, and each of its arguments with --external-arg", err)
	}
	s := &Session{process: p, program: program, lines: bufio.NewReaderSize(p.stdout, longestLine)}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	go s.watch()
	return s, nil
}

// watch ends the session if one wait lasts for the timeout. It counts ticks instead of reading the clock, so that the
// time for which vefkit itself is suspended does not count.
func (s *Session) watch() {
	const ticks = 10
	ticker := time.NewTicker(max(s.program.Timeout/ticks, 1))
	defer ticker.Stop()
	for seen, unchanged := int64(0), 0; ; {
		select {
		case <-s.ctx.Done():
			s.closePipes()
			return
		case <-ticker.C:
		}
		unchanged++
		if waits := s.waits.Load(); waits != seen || waits%2 == 0 {
			seen, unchanged = waits, 0
		} else if unchanged >= ticks {
			s.cancel(errTimeout)
		}
	}
}

// put adds a line to those that flush will send.
func (s *Session) put(word string, numbers ...int64) {
	s.unsent = append(s.unsent, word...)
	for _, n := range numbers {
		s.unsent = strconv.AppendInt(append(s.unsent, ' '), n, 10)
	}
	s.unsent = append(s.unsent, '\n')
}

// flush sends the lines. A failure is left for the next read to report, since what the program wrote before it stopped
// reading says more than a broken pipe.
func (s *Session) flush() {
	s.log("> ", s.unsent)
	s.waits.Add(1)
	_, err := s.stdin.Write(s.unsent)
	s.waits.Add(1)
	s.unsent, s.refused = s.unsent[:0], s.refused || err != nil
}

func (s *Session) log(direction string, text []byte) {
	if s.program.Log != nil {
		for line := range bytes.Lines(text) {
			_, _ = fmt.Fprintf(s.program.Log, "%s%s", direction, line) // see Program.Log
		}
	}
}

// receive returns the program's next line, or what there is of it with the error.
func (s *Session) receive() (string, error) {
	s.waits.Add(1)
	line, err := s.lines.ReadSlice('\n')
	s.waits.Add(1)
	s.log("< ", line)
	return string(bytes.TrimRight(line, "\r\n")), err
}

// readLine returns the program's next line, or why there is none.
func (s *Session) readLine() (string, error) {
	line, err := s.receive()
	switch {
	case err == nil:
		return line, nil
	case errors.Is(err, bufio.ErrBufferFull):
		return "", fmt.Errorf("it wrote a line of over %d bytes, which starts with %.40q: end each with a newline",
			longestLine, line)
	case s.ctx.Err() != nil && s.refused:
		return "", s.whyEnded("it has not read its input", "it must read up to each run before it answers")
	case s.ctx.Err() != nil:
		return "", s.whyEnded("it has written no line", "it must write each answer to its last line, and flush it")
	case s.awaitExit(s.ctx, grace):
		return "", s.exitError()
	}
	return "", errors.New("it has closed its standard output, which it must keep open until the end")
}

// whyEnded returns the context's error, or for a timeout one with the symptom and the rule that was probably broken.
func (s *Session) whyEnded(symptom, rule string) error {
	if !errors.Is(context.Cause(s.ctx), errTimeout) {
		return s.ctx.Err()
	}
	return fmt.Errorf("%s for %v: %s; if it is only slow, raise --external-timeout", symptom, s.program.Timeout, rule)
}

// End tells the program that the run is over, and waits for it. It must exit with status 0, and write nothing more.
func (s *Session) End() error {
	s.put("end")
	s.flush()
	s.stdin.Close()
	if line, err := s.receive(); line != "" || err == nil {
		return strayLine(line, "nothing more")
	}
	if !s.awaitExit(s.ctx, s.program.Timeout) {
		s.cancel(errTimeout)
		return s.whyEnded("it has not exited", "it must do so at the end of its input")
	}
	if !s.cmd.ProcessState.Success() {
		return s.exitError()
	}
	return nil
}

// Close ends the program, and whatever that has started. The program has a moment to exit by itself, in which it can
// complete a file of waveforms.
func (s *Session) Close() {
	s.cancel(nil)
	s.stop()
}
