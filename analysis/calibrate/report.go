package calibrate

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// String returns the result as vef-fabric calibrate prints it: each measurement beside its prediction, size by size,
// and then the costs, each file's errors and the advice.
func (r *Result) String() string {
	var text strings.Builder
	for i := range r.Comparisons {
		r.Comparisons[i].writeSizes(&text)
	}
	if len(r.Costs) > 0 {
		table := newTable(&text, 0)
		fmt.Fprintln(table, "cost\tvalue\torigin")
		for _, c := range r.Costs {
			fmt.Fprintf(table, "%s\t%s\t%s\n", c.Key, c.Value, c.Origin)
		}
		_ = table.Flush() // writing to a strings.Builder cannot fail
		text.WriteString("\n")
	}
	r.writeErrors(&text)
	if r.Advice != "" {
		text.WriteString("\n" + words.Note("The measurement that would help most is "+r.Advice))
	}
	return text.String()
}

func newTable(text *strings.Builder, flags uint) *tabwriter.Writer {
	return tabwriter.NewWriter(text, 0, 0, 2, ' ', flags)
}

func (c *Comparison) title() string {
	return fmt.Sprintf("%s on %s, %s", c.Benchmark, c.Layout, words.FileName(c.File))
}

func (c *Comparison) use() string {
	if c.Fitted {
		return "fitted"
	}
	return "checked"
}

// timeMeaning says what the times of a test measure.
func timeMeaning(test measured.Test) string {
	switch test {
	case measured.PingPong:
		return "half a round trip"
	case measured.Window, measured.TwoWayWindow:
		return "one window"
	}
	return "one call"
}

func (c *Comparison) writeSizes(text *strings.Builder) {
	fmt.Fprintf(text, "%s (%s): %s\n", c.title(), c.use(), timeMeaning(c.Test))
	table := newTable(text, tabwriter.AlignRight)
	fmt.Fprintln(table, "size\tmeasured\tpredicted\terror\t")
	for _, s := range c.Sizes {
		fmt.Fprintf(table, "%s\t%s\t%s\t%+.1f%%\t\n",
			s.Bytes, s.Measured.Rounded(), s.Predicted.Rounded(), 100*s.Excess())
	}
	_ = table.Flush()
	if c.LeftOut > 0 {
		leftOut := wording.Count(c.LeftOut, "large size", "large sizes")
		fmt.Fprintf(text, "  %s would take long to replay: --all includes every size\n", leftOut)
	}
	text.WriteString("\n")
}

// writeErrors writes a table with each measurement's median and worst error.
func (r *Result) writeErrors(text *strings.Builder) {
	table := newTable(text, 0)
	fmt.Fprintln(table, "file\tbenchmark\tlayout\tuse\tmedian error\tworst")
	for i := range r.Comparisons {
		c := &r.Comparisons[i]
		errors := "not replayed\t"
		if len(c.Sizes) > 0 {
			errors = fmt.Sprintf("%.1f%%\t%+.1f%% at %s", 100*c.MedianError, 100*c.worst.Excess(), c.worst.Bytes)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", words.FileName(c.File), c.Benchmark, c.Layout, c.use(), errors)
	}
	_ = table.Flush()
}
