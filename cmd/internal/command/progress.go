package command

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Progress draws a bar on a terminal, once the work has lasted long enough
// to need one. Elsewhere it prints nothing.
type Progress struct {
	terminal io.Writer // nil if there is none
	next     time.Time // the earliest time to draw again
	bar      *progressbar.ProgressBar
}

const (
	progressSteps  = 1000
	progressPeriod = 200 * time.Millisecond
)

// NewProgress returns a bar for stderr. The caller must Clear it before it
// prints anything else.
func NewProgress(stderr io.Writer) *Progress {
	p := &Progress{next: time.Now().Add(progressPeriod)}
	if isTerminal(stderr) {
		p.terminal = stderr
	}
	return p
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// IsShown reports whether there is a terminal to draw on.
func (p *Progress) IsShown() bool { return p.terminal != nil }

// Update shows the fraction done, from 0 to 1, after a label.
func (p *Progress) Update(fraction float64, label string) {
	if p.terminal == nil || time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(progressPeriod)
	if p.bar == nil {
		p.bar = progressbar.NewOptions(progressSteps, progressbar.OptionSetWriter(p.terminal),
			progressbar.OptionSetWidth(20), progressbar.OptionUseANSICodes(true))
	}
	p.bar.Describe(label)
	_ = p.bar.Set(min(int(fraction*progressSteps), progressSteps-1)) // a bar that cannot be drawn harms nothing
}

// Step is Update in the form that the options of a study take.
func (p *Progress) Step(label string, fraction float64) { p.Update(fraction, label) }

// Simulated is Update for a replay.
func (p *Progress) Simulated(now unit.Time, fraction float64) {
	p.Update(fraction, fmt.Sprintf("simulated %-8s", now.Rounded()))
}

// Await runs work that can neither report progress nor be cancelled. After a second it shows label, if there is a
// terminal. If the command is interrupted, Await returns at once and abandons the work's goroutine.
func Await[T any](c *cli.Context, label string, work func() (T, error)) (none T, _ error) {
	var (
		result T
		done   = make(chan error, 1)
	)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	for late := time.After(time.Second); ; {
		select {
		case err := <-done:
			return result, err
		case <-c.Done():
			return none, c.Err()
		case <-late:
			if stderr := c.App.ErrWriter; isTerminal(stderr) {
				fmt.Fprintf(stderr, "%s...", label)
				defer fmt.Fprint(stderr, "\r\x1b[K")
			}
		}
	}
}

// Clear removes the bar.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
