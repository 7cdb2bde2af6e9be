// Package words writes figures as people read them.
package words

import (
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Percent has one decimal.
func Percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0005 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*fraction)
}

// Duration rounds picoseconds.
func Duration(ps float64) string { return unit.Time(min(ps, float64(unit.MaxTime))).Rounded() }

// Size rounds bytes.
func Size(bytes float64) string { return unit.Size(min(bytes, math.MaxInt64/2)).Rounded() }

// Factor has two decimals.
func Factor(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }

// Ratio has three decimals, or from 1,000 on none.
func Ratio(x float64) string {
	if x >= 1000 {
		return humanize.Commaf(math.Round(x))
	}
	return strconv.FormatFloat(x, 'f', 3, 64)
}

// Whole groups thousands.
func Whole[T int | int64](n T) string { return humanize.Comma(int64(n)) }

// BitRate rounds bits per second.
func BitRate(bps float64) string { return withPrefix(bps, "b/s") }

// Joules rounds an energy.
func Joules(energy float64) string { return withPrefix(energy, "J") }

// withPrefix keeps four digits.
func withPrefix(quantity float64, unit string) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(quantity, 'e', 3, 64), 64) // first, since it may reach the next prefix
	value, prefix := humanize.ComputeSI(rounded)
	return strconv.FormatFloat(value, 'g', 4, 64) + " " + strings.Replace(prefix, "µ", "u", 1) + unit
}

// labelWidth is the column in which a summary's values start.
const labelWidth = 14

// Labelled returns a line of a summary.
func Labelled(label, format string, args ...any) string {
	return fmt.Sprintf("%-*s %s\n", labelWidth-1, label, document.Printable(fmt.Sprintf(format, args...)))
}

// Note returns some sentences as lines of a summary.
func Note(text string) string {
	return fmt.Sprintf("%-*s%s", labelWidth, "note", document.Wrap(document.Printable(text), labelWidth, labelWidth))
}

// FileName leaves out a path's folders.
func FileName(path string) string { return document.Printable(filepath.Base(path)) }

// Port names one by its number and its two nodes.
func Port(id int, from, to string) string { return fmt.Sprintf("%d (%s to %s)", id, from, to) }
