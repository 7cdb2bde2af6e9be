package workloads

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
	"github.com/vefkit/vefkit/workloads/internal/traffic"
)

// Sizes describes a distribution of message sizes. Its statistics are in bytes, before samples are rounded.
type Sizes struct {
	Name   string  `json:"name"`             // a built-in name, a formula or a file's path
	Credit string  `json:"credit,omitempty"` // the source of a published table
	About  string  `json:"about,omitempty"`  // how a table was read and is sampled
	Mean   float64 `json:"mean_bytes"`
	P50    float64 `json:"p50_bytes"`
	P99    float64 `json:"p99_bytes"`

	Warning string `json:"-"` // why a CDF file may have been misread, or ""
}

// BuiltinSizes lists the names of the published distributions.
func BuiltinSizes() []string { return sizes.Builtins() }

// DescribeSizes parses a distribution as a generator would. text is a name from [BuiltinSizes], a formula such as
// "pareto:100kB,2.5", a fixed size, or the path of a CDF file. sampling ("step" or "linear") and sizeUnit are the
// values of the parameters sampling and size-unit, or "" for their defaults.
func DescribeSizes(text, sampling, sizeUnit string) (*Sizes, error) {
	given := values{}
	for name, value := range map[string]string{"sampling": sampling, "size-unit": sizeUnit} {
		if value != "" {
			given[name] = param.Value{Text: value}
		}
	}
	d, err := traffic.ParseSizes(text, given)
	if err != nil {
		return nil, err
	}
	return describeSizes(d), nil
}

func describeSizes(d *sizes.Distribution) *Sizes {
	return &Sizes{d.Name, d.Credit, d.About, d.Mean, d.Quantile(0.5), d.Quantile(0.99), d.Warning}
}

func rounded(bytes float64) string { return unit.Size(math.Round(bytes)).Rounded() }

// brief describes the distribution in one line.
func (s *Sizes) brief() string {
	if strings.HasPrefix(s.Name, "fixed:") && s.About == "" {
		return rounded(s.Mean)
	}
	text := s.Name + ", mean " + rounded(s.Mean)
	if source := cmp.Or(s.Credit, s.About); source != "" {
		text += " (" + source + ")"
	}
	return text
}

// String formats the name, the statistics and the source on separate lines.
func (s *Sizes) String() string {
	text := fmt.Sprintf("%s\n  mean %s, median %s, 99th percentile %s\n",
		s.Name, rounded(s.Mean), rounded(s.P50), rounded(s.P99))
	for _, line := range []string{s.About, s.Credit} {
		if line != "" {
			text += "  " + line + "\n"
		}
	}
	return text
}
