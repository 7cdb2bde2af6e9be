// Package words formats the figures in reports: percentages, times, sizes and rates with their units, and the labelled
// lines of a summary. Counts with nouns and lists are in vef/support/wording.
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

// Percent formats a fraction as a percentage with one decimal. A tiny positive fraction is "<0.1%".
func Percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0005 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*fraction)
}

// Duration formats picoseconds, rounded and in a fitting unit.
func Duration(ps float64) string { return unit.Time(min(ps, float64(unit.MaxTime))).Rounded() }

// SignedDuration is Duration for a difference, which may be negative.
func SignedDuration(ps float64) string {
	if ps < 0 {
		return "-" + Duration(-ps)
	}
	return Duration(ps)
}

// Size formats bytes, rounded and in a fitting unit.
func Size(bytes float64) string { return unit.Size(min(bytes, math.MaxInt64/2)).Rounded() }

// Factor formats a slowdown or the like with two decimals.
func Factor(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }

// Ratio formats x with three decimals, or from 1,000 up as a whole number.
func Ratio(x float64) string {
	if x >= 1000 {
		return humanize.Commaf(math.Round(x))
	}
	return strconv.FormatFloat(x, 'f', 3, 64)
}

// Whole formats n with commas between the thousands.
func Whole[T int | int64](n T) string { return humanize.Comma(int64(n)) }

// BitRate formats bits per second with four digits and an SI prefix.
func BitRate(bps float64) string { return withPrefix(bps, "b/s") }

// ByteRate formats bytes per second likewise.
func ByteRate(bytesPerSecond float64) string { return withPrefix(bytesPerSecond, "B/s") }

// Joules formats an energy with four digits and an SI prefix.
func Joules(energy float64) string { return withPrefix(energy, "J") }

// withPrefix formats a quantity with four significant digits and an SI prefix before its unit.
func withPrefix(quantity float64, unit string) string {
	value, prefix := humanize.ComputeSI(RoundToDigits(quantity, 4)) // rounding may reach the next prefix
	return strconv.FormatFloat(value, 'g', 4, 64) + " " + strings.Replace(prefix, "µ", "u", 1) + unit
}

// labelWidth is the column in which a summary's values start.
const labelWidth = 14

// Labelled returns a line of a summary: the label, and then the formatted text in the column of the values.
func Labelled(label, format string, args ...any) string {
	return fmt.Sprintf("%-*s %s\n", labelWidth-1, label, document.Printable(fmt.Sprintf(format, args...)))
}

// Note returns text as wrapped lines of a summary, under the label "note".
func Note(text string) string {
	return fmt.Sprintf("%-*s%s", labelWidth, "note", document.Wrap(document.Printable(text), labelWidth, labelWidth))
}

// FileName returns the last element of a path, made safe to print.
func FileName(path string) string { return document.Printable(filepath.Base(path)) }

// Port names a port by its number and the nodes at the ends of its link, as in "12 (switch0 to host3)".
func Port(id int, from, to string) string { return fmt.Sprintf("%d (%s to %s)", id, from, to) }
