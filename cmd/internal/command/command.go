// Package command holds what vefkit's commands share: flag handling, exit
// statuses, signals, input and progress.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
)

// Exit statuses.
const (
	statusFailed      = 1 // the run could not finish, or I/O failed
	statusBadInput    = 2
	statusInterrupted = 130
)

// Main runs app as this process and exits. SIGINT and SIGTERM cancel the
// action's context; a second signal ends the process at once.
func Main(app *cli.App) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, app, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs app, reports its error on stderr and returns the exit status. The
// actions find the three streams in App.Reader, App.Writer and App.ErrWriter.
func Run(ctx context.Context, app *cli.App, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	app.Reader, app.Writer, app.ErrWriter = stdin, stdout, stderr
	app.Version = version()
	app.DisableSliceFlagSeparator = true
	app.HideHelpCommand = len(app.Commands) == 0
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError = usageError
	for _, sub := range app.Commands {
		sub.OnUsageError, sub.HideHelpCommand = app.OnUsageError, true
	}
	args, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		fmt.Fprintf(stderr, "%s: interrupted\n", app.Name)
		return statusInterrupted
	}
	fmt.Fprintf(stderr, "%s: %v\n", app.Name, err)
	return status(err)
}

// version is the module's, which Go stamps into the program: a tag, or else the commit and its date.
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

// status blames the input unless the error is marked by Failed or is a failure
// of a file that could be opened.
func status(err error) int {
	if _, ok := errors.AsType[failure](err); ok {
		return statusFailed
	}
	if _, ok := errors.AsType[*os.LinkError](err); ok {
		return statusFailed
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(e, syscall.EISDIR) {
		if e.Op == "read" || e.Op == "write" || e.Op == "close" || errors.Is(e, syscall.ENOSPC) {
			return statusFailed
		}
	}
	return statusBadInput
}

type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Failed marks err as a run that could not finish, rather than as bad input.
func Failed(err error) error { return failure{err} }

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

// OnlyArgument returns the command's one argument, which errors call what.
func OnlyArgument(c *cli.Context, what string) (string, error) {
	if c.NArg() != 1 {
		return "", Usagef(c, "name one %s, not %d", what, c.NArg())
	}
	return c.Args().First(), nil
}

// JSONFlag returns the flag that Print obeys.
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
