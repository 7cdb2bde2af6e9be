package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long a command may go on cleaning up after a second signal. Exiting at once would leave partial files,
// because timeout(1) and some shells send every signal twice.
const grace = 10 * time.Second

// watchSignals returns a context that ends at the first signal that asks the process to stop.
func watchSignals(name string, stderr io.Writer) context.Context {
	stops := make(chan os.Signal, 2)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(stops, s)
		}
	}
	// A write to a closed pipe then fails like any other, instead of ending the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-stops
		cancel()
		<-stops
		time.Sleep(grace)
		fmt.Fprintf(stderr, "%s: interrupted, without cleaning up\n", name)
		os.Exit(statusInterrupted)
	}()
	return ctx
}

// isBrokenPipe reports whether err means only that the reader of standard output has closed it, as head does.
func isBrokenPipe(err error, stdout io.Writer) bool {
	file, isFile := stdout.(*os.File)
	e, ok := errors.AsType[*fs.PathError](err)
	return ok && isFile && e.Path == file.Name() && errors.Is(e, syscall.EPIPE)
}
