package traffic

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// An intRange is the hosts, or the layers, from first up to but excluding end.
type intRange struct{ first, end int }

func oneHost(host int) intRange { return intRange{host, host + 1} }

func (s intRange) len() int { return s.end - s.first }

// A popularity draws hosts by Zipf's law: the kth most popular has the weight
// 1/k^skew, and the order is random.
type popularity struct {
	random *rand.Rand
	below  []float64 // below[h] is the total weight of hosts 0 to h-1; nil if all weigh the same
}

func declareSkew(e *Env, skew *float64, what string) {
	e.Number(skew, "skew", "0", 3, "the exponent of Zipf's law for the popularity of "+what+"; 0 makes all equal")
}

func newPopularity(s *script.Script, hosts int, skew float64) popularity {
	p := popularity{random: s.Random("destinations")}
	if skew > 0 {
		p.below = make([]float64, hosts+1)
		for host, rank := range s.Random("popularity").Perm(hosts) {
			p.below[host+1] = p.below[host] + math.Pow(float64(rank+1), -skew)
		}
	}
	return p
}

// draw returns a host in all but not in except. except must lie within all, and must not cover it.
func (p popularity) draw(all, except intRange) int {
	if p.below == nil {
		host := all.first + p.random.IntN(all.len()-except.len())
		if host >= except.first {
			host += except.len()
		}
		return host
	}
	weight := func(s intRange) float64 { return p.below[s.end] - p.below[s.first] }
	side, right := intRange{all.first, except.first}, intRange{except.end, all.end}
	x := p.random.Float64() * (weight(side) + weight(right))
	if x >= weight(side) && right.len() > 0 {
		side, x = right, x-weight(side)
	}
	// The last host whose weights below it do not pass x, by a search without branches.
	host, x := side.first, x+p.below[side.first]
	for n := side.len(); n > 1; n -= n / 2 {
		passed := 0
		if p.below[host+n/2] <= x {
			passed = 1
		}
		host += n / 2 & -passed
	}
	return host
}

// A hostSampler draws distinct hosts at random, by a partial Fisher-Yates shuffle.
type hostSampler struct {
	random *rand.Rand
	hosts  []int
}

func newHostSampler(random *rand.Rand, hosts int) hostSampler {
	return hostSampler{random, random.Perm(hosts)}
}

// sample returns n hosts, valid until the next call.
func (d hostSampler) sample(n int) []int {
	for i := range n {
		j := i + d.random.IntN(len(d.hosts)-i)
		d.hosts[i], d.hosts[j] = d.hosts[j], d.hosts[i]
	}
	return d.hosts[:n]
}

// skipping returns the ith host other than host.
func skipping(host, i int) int {
	if i >= host {
		return i + 1
	}
	return i
}

// A delay is a time, fixed or drawn anew for each use.
type delay struct {
	mean        unit.Time
	exponential bool
}

func (d *delay) declare(e *Env, name, def, usage string) {
	p := param.Param{Name: name, Value: "DELAY", Default: def, Usage: usage}
	param.Add(e.Set, d, p, func(text string) (delay, error) {
		mean, exponential := strings.CutPrefix(strings.ToLower(text), "exponential:")
		t, err := param.ParseTime(mean)
		if err != nil {
			err = errors.New(err.Error() + ", or exponential:TIME")
		}
		return delay{t, exponential}, err
	})
}

// longest returns the mean of the longest of n draws, in picoseconds.
func (d delay) longest(n int) float64 {
	if !d.exponential || n <= 1 {
		return float64(d.mean)
	}
	const eulerGamma = 0.5772
	return float64(d.mean) * (math.Log(float64(n)+0.5) + eulerGamma) // the harmonic number
}

func (d delay) draw(r *rand.Rand) unit.Time {
	if !d.exponential {
		return d.mean
	}
	return wholeNanoseconds(r.ExpFloat64()*float64(d.mean) + float64(unit.Nanosecond/2))
}
