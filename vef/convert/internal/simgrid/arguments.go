package simgrid

import (
	"fmt"
	"math"
	"strconv"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// typeSizes are SimGrid's on 64-bit Linux, by id.
var typeSizes = [...]int64{
	8, 4, 1, 2, 8, 4, 1, 8, 1, 1, 2, 4, 8, 8, 16, 4, 1, 1, 2, 4, 8, 1, 2, 4, 8, 8, 16, 32, 8, 8,
	8, 16, 16, 8, 8, 8, 16, 16, 4, 4, 8, 16, 8, 16, 16, 4, 2, 4, 8, 16, 32, 1, 8, 16, 32, 0, 0, 1, 8, 8,
}

const (
	derivedType = -1
	maxItems    = 1 << 53 // of a count, which may be written like a real number
)

// arguments parses an action's arguments in turn, and keeps the first fault.
type arguments struct {
	action string
	words  [][]byte
	fault  error
}

func (a *arguments) failf(format string, args ...any) {
	if a.fault == nil {
		a.fault = fmt.Errorf("%s: %s", a.action, fmt.Sprintf(format, args...))
	}
}

func (a *arguments) real(what string) float64 {
	if len(a.words) == 0 {
		a.failf("the %s is missing: add it, or if the file is cut short, copy it again", what)
		return 0
	}
	word := a.words[0]
	a.words = a.words[1:]
	if whole, ok := smallNumber(word); ok {
		return float64(whole)
	}
	value, err := strconv.ParseFloat(string(word), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		a.failf("the %s is %s, but must be a number: correct it", what, input.Quote(word))
		return 0
	}
	return value
}

// smallNumber reads a word of up to nine digits, as most are, far quicker than strconv does.
func smallNumber(word []byte) (n int, ok bool) {
	if len(word) > 9 {
		return 0, false
	}
	for _, c := range word {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + int(c-'0')
	}
	return n, true
}

func (a *arguments) whole(what string) int {
	words := a.words
	value := a.real(what)
	if math.Abs(value) >= maxItems {
		a.failf("the %s is %s, but must be under 2^53: correct it", what, input.Quote(words[0]))
		return 0
	}
	return int(value)
}

func (a *arguments) amount(what string) float64 {
	value := a.real(what)
	if value < 0 {
		a.failf("the %s is %v, but cannot be negative: correct it", what, value)
	}
	return max(value, 0)
}

// count saturates far above what VEF holds. It is no fault yet, since a call may have counts that it does not use.
func (a *arguments) count() int64 { return int64(min(a.amount("count"), maxItems)) }

// counts reads a count for each rank.
func (r *rank) counts() []int64 {
	ranks := len(r.world.Ranks)
	if len(r.words) < ranks {
		r.failf("there are fewer counts than the %d ranks: %s", ranks, r.out.Remedy())
	}
	counts := make([]int64, ranks)
	for i := range counts {
		counts[i] = r.count()
	}
	return counts
}

// datatype reads an optional datatype, and returns its size in bytes.
func (r *rank) datatype() int64 {
	if len(r.words) == 0 {
		return r.defaultSize
	}
	switch id := r.whole("datatype"); {
	case id == derivedType:
		r.usedDerived = true
	case id < 0 || id >= len(typeSizes):
		r.failf("SimGrid has no datatype %d: use one from 0 to %d", id, len(typeSizes)-1)
	default:
		return typeSizes[id]
	}
	return 1
}

// member returns number if it is a rank of the world, and records a fault otherwise.
func (r *rank) member(what string, number int) int {
	if number < 0 || number >= len(r.world.Ranks) {
		r.failf("the %s is rank %d, but the trace has ranks 0 to %d: give the files of all ranks",
			what, number, len(r.world.Ranks)-1)
		return 0
	}
	return number
}

// root reads an optional root, which is 0 by default.
func (r *rank) root() int {
	if len(r.words) == 0 {
		return 0
	}
	return r.member("root", r.whole("root"))
}

// tag reads a tag. An old trace has none, and gets 0.
func (r *rank) tag() int {
	if r.old {
		return 0
	}
	return r.whole("tag")
}
