package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/calibrate"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// printTimes prints the table of systems that have one prediction for each size.
func printTimes(w io.Writer, groups []calibrate.Group) {
	printTable(w, groups, "Predicted µs", func(s calibrate.Size) string {
		return fmt.Sprintf("%.0f (%.2f)", microseconds(s.Measured), 1+s.Excess())
	})
}

// printRatios prints the predicted over the measured time.
func printRatios(w io.Writer, groups []calibrate.Group) {
	printTable(w, groups, "", func(s calibrate.Size) string { return fmt.Sprintf("%.2f", 1+s.Excess()) })
}

func microseconds(t unit.Time) float64 { return float64(t) / float64(unit.Microsecond) }

// printTable prints a row for each size and a column for each system, after one of predictions if that has a heading.
func printTable(w io.Writer, groups []calibrate.Group, predictions string, cell func(calibrate.Size) string) {
	heading := slices.DeleteFunc([]string{"Size", predictions}, func(text string) bool { return text == "" })
	first := len(heading)
	for _, g := range groups {
		heading = append(heading, g.Name)
	}
	rows := map[unit.Size][]string{}
	for i, g := range groups {
		for _, s := range g.Sizes {
			if rows[s.Bytes] == nil {
				rows[s.Bytes] = make([]string, len(heading))
				copy(rows[s.Bytes][:first], []string{s.Bytes.String(), fmt.Sprintf("%.0f", microseconds(s.Predicted))})
			}
			rows[s.Bytes][first+i] = cell(s)
		}
	}
	fmt.Fprintf(w, "| %s |\n|%s\n", strings.Join(heading, " | "), strings.Repeat("---|", len(heading)))
	for _, bytes := range slices.Sorted(maps.Keys(rows)) {
		fmt.Fprintf(w, "| %s |\n", strings.Join(rows[bytes], " | "))
	}
}
