package sizes

import (
	"cmp"
	"fmt"
	"math"
	"sort"
)

// A table is a CDF: neither column falls, and the last probability is 1. A size
// given twice, or a first probability over 0, is a point mass.
type table []point

type point struct{ size, probability float64 }

// distribution returns the table's Distribution under Step or Linear sampling. bytes is the unit of its sizes.
func (t table) distribution(sampling string, bytes float64) *Distribution {
	// In a segment the size rises evenly with the probability.
	type segment struct {
		end   point
		slope float64
	}
	var segments []segment
	d := &Distribution{About: fmt.Sprintf("%d points, %s sampling", len(t), sampling)}
	from := point{bytes * t[0].size, 0}
	for _, to := range t {
		to.size *= bytes
		if sampling == Step {
			from.size = to.size
		}
		if mass := to.probability - from.probability; mass > 0 {
			d.Mean += (from.size + to.size) / 2 * mass
			segments = append(segments, segment{to, min((to.size-from.size)/mass, math.MaxFloat64)})
		}
		from = to
	}
	// guide holds where the search starts for each of some even ranges of probability.
	var guide [1 << 10]int32
	for i := range guide {
		start := float64(i) / float64(len(guide))
		guide[i] = int32(sort.Search(len(segments), func(k int) bool { return segments[k].end.probability >= start }))
	}
	d.quantile = func(u float64) float64 {
		k := guide[min(int(u*float64(len(guide))), len(guide)-1)]
		for segments[k].end.probability < u {
			k++
		}
		s := &segments[k]
		return s.end.size - s.slope*(s.end.probability-u)
	}
	return d
}

// A builtin is a published table, in bytes and percent.
type builtin struct {
	name, credit string
	points       []point
}

var builtins = []builtin{
	{"web-search", "Alizadeh et al., DCTCP, SIGCOMM 2010, as tabulated for HPCC", []point{
		{0, 0}, {10e3, 15}, {20e3, 20}, {30e3, 30}, {50e3, 40}, {80e3, 53}, {200e3, 60}, {1e6, 70},
		{2e6, 80}, {5e6, 90}, {10e6, 97}, {30e6, 100},
	}},
	{"data-mining", "Greenberg et al., VL2, SIGCOMM 2009, as tabulated for TrafficGenerator", []point{
		{0, 0}, {180, 10}, {216, 20}, {560, 30}, {900, 40}, {1100, 50}, {1870, 60}, {3160, 70}, {10e3, 80}, {400e3, 90},
		{3.16e6, 95}, {100e6, 98}, {1e9, 100},
	}},
	{"hadoop", "Roy et al. (Facebook), SIGCOMM 2015, as tabulated for HPCC", []point{
		{0, 0}, {100, 1}, {200, 2}, {300, 5}, {350, 15}, {400, 20}, {500, 30}, {600, 40}, {700, 50},
		{1e3, 60}, {2e3, 67}, {7e3, 70}, {30e3, 72}, {50e3, 82}, {80e3, 87}, {120e3, 90}, {300e3, 95},
		{1e6, 97.5}, {2e6, 99}, {10e6, 100},
	}},
	{"storage", "Alibaba, 2019, published with Li et al., HPCC, SIGCOMM 2019", []point{
		{0, 0}, {4e3, 22.93}, {8e3, 69.21}, {16e3, 80.61}, {32e3, 90.47}, {64e3, 93.53}, {128e3, 96.77},
		{256e3, 97.53}, {2e6, 100},
	}},
}

// Builtins lists the names of the published tables.
func Builtins() (names []string) {
	for _, b := range builtins {
		names = append(names, b.name)
	}
	return names
}

func (b builtin) distribution(opts Options) *Distribution {
	d := scaled(b.points, 100).distribution(cmp.Or(opts.Sampling, Linear), 1)
	d.Name, d.Credit = b.name, b.credit
	return d
}

// scaled makes a table of points whose probabilities end at whole.
func scaled(points []point, whole float64) (t table) {
	for _, p := range points {
		t = append(t, point{p.size, p.probability / whole})
	}
	return t
}
