package analysis

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Figures as people read them.

func percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0005 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*fraction)
}

func count(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(n) + " " + many
}

func duration(ps float64) string { return unit.Time(min(ps, float64(unit.MaxTime))).Rounded() }

func size(bytes float64) string { return unit.Size(min(bytes, math.MaxInt64/2)).Rounded() }

func factor(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }

func whole[T int | int64](n T) string { return humanize.Comma(int64(n)) }

func bitRate(bps float64) string { return withPrefix(bps, "b/s") }

func joules(energy float64) string { return withPrefix(energy, "J") }

// withPrefix keeps four digits.
func withPrefix(quantity float64, unit string) string {
	value, prefix := humanize.ComputeSI(quantity)
	return strconv.FormatFloat(value, 'g', 4, 64) + " " + strings.Replace(prefix, "µ", "u", 1) + unit
}

// listed joins items as in "a, b and c".
func listed(items []string) string {
	if n := len(items) - 1; n > 0 {
		return strings.Join(items[:n], ", ") + " and " + items[n]
	}
	return strings.Join(items, "")
}

// labelled returns a line of a summary.
func labelled(label, format string, args ...any) string {
	return fmt.Sprintf("%-13s %s\n", label, document.Printable(fmt.Sprintf(format, args...)))
}
