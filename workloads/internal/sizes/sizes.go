// Package sizes has the distributions that message sizes are drawn from:
// published tables, users' CDF files and a few formulas.
//
// [Parse] chooses among them. table.go samples a CDF and has the published tables, and formula.go has the formulas.
// file.go reads CDF files in the dialects of other simulators and as spreadsheets save them. For that, cells.go splits
// the lines and reads numbers, titles.go and units.go read the titles, columns.go finds the two columns, and curve.go
// makes a CDF of them.
package sizes

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// maxBytes is the largest message that VEF holds.
const maxBytes = 1 << 50

// A Distribution of sizes in bytes.
type Distribution struct {
	Name   string
	Credit string  // of a published table
	Mean   float64 // before samples are rounded
	// About says how a table was read and is sampled. It is "" for a formula.
	About   string
	File    string // that it was read from, or ""
	Warning string // about that file, or ""

	quantile func(u float64) float64 // nil if every size is Mean
}

// Options say how to read and sample a table. The zero value follows its dialect.
type Options struct {
	Sampling string    // Step or Linear
	Unit     unit.Size // bytes for each 1 in a file's size column
}

// The ways to sample a table.
const (
	Step   = "step"
	Linear = "linear"
)

// Quantile returns the size that a share u of the samples, over 0 and up to 1, does not exceed.
func (d *Distribution) Quantile(u float64) float64 {
	if d.quantile == nil {
		return d.Mean
	}
	return min(d.quantile(u), maxBytes)
}

// Sample draws a size, rounded to the nearest byte. Only a fixed size can be 0.
func (d *Distribution) Sample(r *rand.Rand) int64 {
	if d.quantile == nil {
		return int64(d.Mean)
	}
	return wholeBytes(d.Quantile(1 - r.Float64()))
}

func wholeBytes(size float64) int64 { return max(int64(size+0.5), 1) }

// SampleMean returns the mean of Sample's results. It differs from Mean by the rounding, which matters for sizes of a
// few bytes.
func (d *Distribution) SampleMean() float64 {
	const points = 1 << 12
	mean := d.Mean
	for i := 0.5; d.quantile != nil && i < points; i++ {
		size := d.Quantile(i / points)
		mean += (float64(wholeBytes(size)) - size) / points
	}
	return mean
}

// Parse returns the distribution that text names: a built-in table, a formula, a
// fixed size or a file, which is relative to dir. An error completes the
// sentence "X is text, but ...".
func Parse(text, dir string, opts Options) (*Distribution, error) {
	name, arguments, _ := strings.Cut(text, ":")
	name = wording.Fold(name)
	for _, b := range builtins {
		if name == wording.Fold(b.name) && arguments == "" {
			return b.distribution(opts), nil
		}
	}
	if formula, ok := formulas[name]; ok {
		return formula.parse(arguments)
	}
	if _, err := unit.ParseSize(text); err == nil {
		return formulas["fixed"].parse(text)
	}
	path := text
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	d, err := readFile(path, opts)
	if errors.Is(err, fs.ErrNotExist) || text == "" {
		return nil, fmt.Errorf("must be a size such as 4KiB, a CDF file (there is no %q), or one of %s",
			path, strings.Join(append(Builtins(), Formulas()...), ", "))
	}
	if err != nil {
		return nil, fmt.Errorf("that file cannot be used: %w", err)
	}
	return d, nil
}
