package command

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Progress draws a bar on a terminal, once the work has lasted long enough
// to need one. Elsewhere it prints nothing.
type Progress struct {
	terminal io.Writer // nil if there is none
	next     time.Time // of the next drawing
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

// Update shows the fraction done, from 0 to 1, after a label.
func (p *Progress) Update(fraction float64, label string) {
	if p.terminal == nil || time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(progressPeriod)
	if p.bar == nil {
		p.bar = progressbar.NewOptions(progressSteps,
			progressbar.OptionSetWriter(p.terminal), progressbar.OptionSetWidth(20), progressbar.OptionUseANSICodes(true))
	}
	p.bar.Describe(label)
	_ = p.bar.Set(min(int(fraction*progressSteps), progressSteps-1)) // a bar that cannot be drawn harms nothing
}

// Simulated is Update for a replay.
func (p *Progress) Simulated(now unit.Time, fraction float64) {
	p.Update(fraction, fmt.Sprintf("simulated %-8s", now.Rounded()))
}

// Clear removes the bar.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
