// Package convert turns the traces of other tools into VEF.
// docs/converting.md says what is kept and what is approximated.
package convert

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/dumpi"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A source is an opened input.
type source interface {
	lower.Source
	Files() []string
	Warnings() []string
}

type format struct {
	name   string
	detect func(path string) bool
	open   func(ctx context.Context, path string, progress func(float64)) (source, error)
}

var formats = []format{
	{"dumpi", dumpi.Detect, func(ctx context.Context, path string, progress func(float64)) (source, error) {
		return dumpi.Open(ctx, path, progress)
	}},
}

// Formats lists the names of the formats that can be read.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// Options say how to convert.
type Options struct {
	// Format is one of [Formats], or empty to detect it.
	Format string
	// Progress, if set, is told the fraction done now and then.
	Progress func(fraction float64)
}

// A Report counts the source's calls, summed over its ranks.
type Report struct {
	Format   string `json:"format"`
	Tasks    int    `json:"tasks"`
	P2PSends int64  `json:"p2p_sends"`
	P2PBytes int64  `json:"p2p_bytes"`
	RMAOps   int64  `json:"rma_ops"`
	RMABytes int64  `json:"rma_bytes"`
	// Collectives counts calls by MPI's name in lower case, such as bcast.
	Collectives map[string]int64 `json:"collectives"`
	// Skipped counts the calls that move data or wait, and are not in the output.
	Skipped map[string]int64 `json:"skipped"`
	// GuessedReceives counts receives from any source whose sender is not recorded.
	GuessedReceives int64    `json:"guessed_receives"`
	Warnings        []string `json:"warnings"`
	// Files are those that were read.
	Files []string `json:"-"`
}

// Convert reads the trace at path, a file or a folder. The caller saves the
// result with [vef.Writer.Save] or [vef.Writer.Encode], and must Close it.
func Convert(ctx context.Context, path string, opts Options) (*vef.Writer, *Report, error) {
	f, err := chooseFormat(path, opts.Format)
	if err != nil {
		return nil, nil, err
	}
	half := func(before float64) func(float64) {
		return func(fraction float64) {
			if opts.Progress != nil {
				opts.Progress(before + fraction/2)
			}
		}
	}
	in, err := f.open(ctx, path, half(0))
	if err != nil {
		return nil, nil, err
	}
	out, err := vef.NewWriter(in.Ranks())
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	counts, err := lower.Lower(ctx, in, out, half(0.5))
	if err != nil {
		_ = out.Close() // the first failure says more
		return nil, nil, err
	}
	r := &Report{
		Format: f.name, Tasks: in.Ranks(), P2PSends: counts.Sends, P2PBytes: counts.SendBytes,
		RMAOps: counts.OneSided, RMABytes: counts.OneSidedBytes, Collectives: counts.Collectives, Skipped: counts.Skipped,
		GuessedReceives: counts.Guesses, Warnings: append(append([]string{}, in.Warnings()...), counts.Warnings...), Files: in.Files(),
	}
	for _, name := range slices.Sorted(maps.Keys(r.Skipped)) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("skipped calls of %s, whose traffic and waits the output lacks: %d", name, r.Skipped[name]))
	}
	return out, r, nil
}

func chooseFormat(path, name string) (*format, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a pipe or a device, but a conversion reads its input twice: name a file or a folder", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the trace: %w", err)
	}
	defer file.Close()
	for i, f := range formats {
		if strings.EqualFold(name, f.name) || name == "" && f.detect(path) {
			return &formats[i], nil
		}
	}
	known := strings.Join(Formats(), ", ")
	if name != "" {
		return nil, fmt.Errorf("there is no format %q: the formats are %s", name, known)
	}
	if _, err := vef.NewReader(file, path); err == nil {
		return nil, fmt.Errorf("%s is VEF already: give it to vef-replay as it is", path)
	}
	return nil, fmt.Errorf("%s is in none of the formats that can be read (%s): give a binary DUMPI run's meta file, rank file or folder", path, known)
}
