// Package command holds what vefkit's commands share. command.go runs a command and maps its error to an exit status.
// The other files handle the order of arguments, the flags for a configuration and for an output, reading traces,
// writing files, progress bars, signals and shell completion.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
)

// Exit statuses.
const (
	statusFailed        = 1 // the run could not finish, or I/O failed
	statusBadInput      = 2
	statusExternalFault = 3 // the program that simulates some switches failed
	statusInterrupted   = 130
)

// A Func is a whole command. It takes the arguments after the command's name, writes results to stdout and
// diagnostics to stderr, and returns the exit status. When ctx ends, it cleans up and returns 130.
//
// Two Funcs must not start at the same time in one process: the flag parser writes to its global --help flag.
type Func func(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int

// Main runs the named command on this process's arguments and streams, and exits. A signal ends the context.
func Main(name string, run Func) {
	os.Exit(run(watchSignals(name, os.Stderr), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run is the body of a [Func]: it runs app, reports its error on stderr and returns the exit status.
// The actions find the three streams in App.Reader, App.Writer and App.ErrWriter.
func Run(ctx context.Context, app *cli.App, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	app.Reader, app.Writer, app.ErrWriter = stdin, stdout, stderr
	app.Version = version()
	app.DisableSliceFlagSeparator = true
	app.HideHelpCommand = len(app.Commands) == 0
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError, app.Before = usageError, nameStandardOutput
	for _, sub := range app.Commands {
		sub.OnUsageError, sub.Before, sub.HideHelpCommand = app.OnUsageError, app.Before, true
	}
	addCompletion(app)
	if len(args) == 2 && args[0] == lineFlag {
		complete(app, args[1])
		return 0
	}
	args, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		fmt.Fprintf(app.ErrWriter, "%s: interrupted\n", app.Name)
		return statusInterrupted
	}
	if !isBrokenPipe(err, stdout) {
		fmt.Fprintf(app.ErrWriter, "%s: %s\n", app.Name, describe(err))
	}
	return status(err)
}

// describe returns an error's text without the staging folder in its paths, and with the remedy if the disk is full.
func describe(err error) string {
	text := stagingFolder.ReplaceAllString(err.Error(), "")
	e, ok := errors.AsType[*fs.PathError](err)
	if ok && slices.Contains([]error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}, e.Err) {
		text += ": make room, or write elsewhere"
	}
	return text
}

// version returns the module's version as Go stamps it into the program: a tag, or else the commit and its date.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// usageError suggests the nearest flag for an unknown one.
func usageError(c *cli.Context, err error, _ bool) error {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return Usagef(c, "%v", err)
	}
	if nearest := cli.SuggestFlag(c.Command.Flags, name, true); nearest != "" {
		return Usagef(c, "there is no flag --%s (the nearest is %s)", name, nearest)
	}
	return Usagef(c, "there is no flag --%s", name)
}

// status returns the exit status for an error. It is statusFailed if the error is marked by [Failed], or is an I/O
// error on a file that could be opened. Anything else but an [ExternalFault] is bad input.
func status(err error) int {
	if _, ok := errors.AsType[externalFault](err); ok {
		return statusExternalFault
	}
	if _, ok := errors.AsType[failure](err); ok {
		return statusFailed
	}
	if _, ok := errors.AsType[*os.LinkError](err); ok {
		return statusFailed
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(e, syscall.EISDIR) {
		afterOpening := []string{"read", "write", "sync", "close", "replace"}
		if slices.Contains(afterOpening, e.Op) || errors.Is(e, syscall.ENOSPC) {
			return statusFailed
		}
	}
	return statusBadInput
}

type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Failed marks err as a run that could not finish, rather than as bad input.
func Failed(err error) error { return failure{err} }

type externalFault struct{ error }

// ExternalFault marks err as the fault of an outside program, so that a design's regression script can tell it from
// any other failure.
func ExternalFault(err error) error { return externalFault{err} }

// Usagef returns an error about the command line that points to the help.
func Usagef(c *cli.Context, format string, args ...any) error {
	return fmt.Errorf("%s; see %s --help", fmt.Sprintf(format, args...), c.Command.HelpName)
}

// Warn prints each warning on a line of standard error.
func Warn(c *cli.Context, warnings ...string) {
	for _, w := range warnings {
		fmt.Fprintf(c.App.ErrWriter, "%s: warning: %s\n", c.App.Name, w)
	}
}

// OnlyArgument returns the command's one argument. what names it in the error, as in "trace".
func OnlyArgument(c *cli.Context, what string) (string, error) {
	if c.NArg() != 1 {
		return "", Usagef(c, "name one %s, not %d", what, c.NArg())
	}
	return c.Args().First(), nil
}

// JSONFlag returns the flag --json, which [Print] obeys. what names the result in the help.
func JSONFlag(what string) cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print " + what + " as one JSON object", DisableDefaultText: true}
}

// Print writes a result to standard output: the object under --json, else the text.
func Print(c *cli.Context, object any, text string) error {
	if !c.Bool("json") {
		_, err := io.WriteString(c.App.Writer, text)
		return err
	}
	out := json.NewEncoder(c.App.Writer)
	out.SetIndent("", "  ")
	return out.Encode(object)
}
