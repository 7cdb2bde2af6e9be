package vefreplay

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/replay"
)

// This file has the flags that hand switches to an outside program. They are the only way to start one: none of them
// may ever be read from a file or from the environment.

func externalFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "external", Usage: "have `PROGRAM` simulate switches, by the protocol of docs/external-switch.md",
		},
		&cli.StringSliceFlag{Name: "external-arg", Usage: "give that program one `ARGUMENT`", KeepSpace: true},
		&cli.StringFlag{
			Name: "external-switches", Value: "all", Usage: "hand it the switches of `LIST`, such as switch[0-3,8]",
		},
		&cli.DurationFlag{
			Name: "external-timeout", Value: time.Minute, Usage: "give up if it is silent for this wall-clock `TIME`",
		},
		&cli.StringFlag{Name: "external-log", Usage: "write the lines to and from it to `FILE`"},
	}
}

// externalProgram returns the program that the flags name, or nil.
func externalProgram(c *cli.Context) (*netmodel.ExternalProgram, error) {
	p := &netmodel.ExternalProgram{
		Path: c.String("external"), Args: c.StringSlice("external-arg"),
		Switches: c.String("external-switches"), Timeout: c.Duration("external-timeout"),
	}
	if p.Timeout <= 0 {
		return nil, command.Usagef(c, "--external-timeout is %v, but must be positive, as in 30s or 2h", p.Timeout)
	}
	if p.Path != "" {
		return p, nil
	}
	for _, flag := range externalFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			return nil, command.Usagef(c, "--%s needs a program: name it with --external PROGRAM", name)
		}
	}
	return nil, nil
}

// startExternal starts the program for a replay. stop ends it, and completes the log.
func startExternal(c *cli.Context, r *replay.Replay, p netmodel.ExternalProgram) (stop func() error, err error) {
	closeLog := func() error { return nil }
	if c.IsSet("external-log") {
		file, err := createLog(c.String("external-log"))
		if err != nil {
			return nil, err
		}
		log := bufio.NewWriter(file) // which keeps its first error for Flush
		p.Log, closeLog = log, func() error { return cmp.Or(log.Flush(), file.Close()) }
	}
	c.App.ErrWriter = &sharedWriter{writer: c.App.ErrWriter}
	p.Stderr = c.App.ErrWriter
	stopProgram, err := r.Cosimulate(c.Context, p)
	if _, isFault := errors.AsType[netmodel.ExternalFault](err); isFault {
		err = command.ExternalFault(err)
	}
	if err != nil {
		return nil, cmp.Or(err, closeLog())
	}
	return func() error {
		stopProgram()
		return closeLog()
	}, nil
}

// createLog opens the log in place, and not by a rename at the end, so that a run which is killed leaves most of it. It
// replaces only an earlier log, since a flag that lacks its value takes the trace for it.
func createLog(path string) (*os.File, error) {
	const logStart = "> vefkit-switch "
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		earlier, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer earlier.Close()
		if start, _ := bufio.NewReader(earlier).Peek(len(logStart)); string(start) != logStart {
			return nil, fmt.Errorf("--external-log %s would replace a file that is no such log: name a new one", path)
		}
	}
	return os.Create(path)
}

// A sharedWriter lets the command and the program write to one stream.
type sharedWriter struct {
	lock   sync.Mutex
	writer io.Writer
}

func (w *sharedWriter) Write(text []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.writer.Write(text)
}
