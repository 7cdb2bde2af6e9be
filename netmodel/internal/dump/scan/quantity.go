package scan

import (
	"math"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Quantity is what a word says of a cable. At most one of its fields is given.
type Quantity struct {
	Rate   unit.Rate // 0 unless the word is a rate above 0
	Delay  unit.Time // -1 unless the word is a time with its unit
	Number float64   // -1 unless the word is a number without a unit, and not negative
}

var (
	numberAndUnit = Pattern(`^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?(\D*)$`)
	binaryRate    = Pattern(`^([KMG])i([bB]/s)$`)
)

// Quantity is [ParseQuantity] for words that repeat.
func (f *File) Quantity(word string) Quantity {
	const mostKept = 1 << 12 // a file has few different values, and parsing is slow
	q, ok := f.quantities[word]
	if ok {
		return q
	}
	if f.quantities == nil || len(f.quantities) == mostKept {
		f.quantities = map[string]Quantity{}
	}
	q = ParseQuantity(word)
	f.quantities[word] = q
	return q
}

// ParseQuantity reads a word. Beyond the spellings of package unit it takes ns-3's binary rates, such as 1Gib/s, and
// it rounds what programs print with more digits than a bit per second or a picosecond.
func ParseQuantity(word string) Quantity {
	q := Quantity{Delay: -1, Number: -1}
	if strings.EqualFold(word, unit.Unlimited.String()) {
		q.Rate = unit.Unlimited
	}
	m := numberAndUnit().FindStringSubmatch(word)
	if m == nil {
		return q
	}
	number, _ := strconv.ParseFloat(m[1], 64) // infinite if out of range
	name := m[2]
	if binary := binaryRate().FindStringSubmatch(name); binary != nil {
		number, name = math.Ldexp(number, 10*(1+strings.Index("KMG", binary[1]))), binary[2]
	}
	if name == "" {
		q.Number = number
	} else if one, err := unit.ParseRate("1" + name); err == nil && number*float64(one) < 1<<62 {
		q.Rate = unit.Rate(math.Round(number * float64(one)))
	} else if one, err := unit.ParseTime("1" + name); err == nil && number*float64(one) < 1<<62 {
		q.Delay = unit.Time(math.Round(number * float64(one)))
	}
	return q
}

// HasUnit reports whether q is a rate or a delay.
func (q Quantity) HasUnit() bool { return q.Rate > 0 || q.Delay >= 0 }
