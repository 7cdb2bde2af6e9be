package unit

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// A scale is a unit's name and its size in the base unit. Each list of scales is in rising order.
type scale struct {
	name   string
	factor int64
}

var (
	timeScales = []scale{{"ps", 1}, {"ns", 1e3}, {"us", 1e6}, {"ms", 1e9}, {"s", 1e12}}
	rateScales = []scale{
		{"bps", 1}, {"kbps", 1e3}, {"Mbps", 1e6}, {"Gbps", 1e9}, {"Tbps", 1e12}, {"Pbps", 1e15}, {"Ebps", 1e18},
	}
	decimalScales = []scale{{"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}}
	binaryScales  = []scale{{"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1 << 40}}
	powerScales   = []scale{{"uW", 1}, {"mW", 1e3}, {"W", 1e6}}

	quantity = regexp.MustCompile(`^((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*(\D*)$`)
)

// ParseTime reads a time such as 1.5us. Only 0 needs no unit.
func ParseTime(text string) (Time, error) {
	number, name := splitQuantity(text)
	if name == "" && number != nil && number.Sign() == 0 {
		return 0, nil
	}
	name = strings.NewReplacer("µ", "u", "μ", "u").Replace(name)
	n, err := toBaseUnits(number, factorOf(timeScales, name), "time such as 1.5us (ps, ns, us, ms, s)", "picoseconds")
	return Time(n), err
}

// ParseSize reads a size such as 128KiB or 2MB (10^6 bytes). A bare number is in bytes.
func ParseSize(text string) (Size, error) {
	number, name := splitQuantity(text)
	if name == "" {
		name = "B"
	}
	factor := max(factorOf(decimalScales, name), factorOf(binaryScales, name))
	n, err := toBaseUnits(number, factor, "size such as 128KiB or 2MB (B, kB, MB, GB, TB, KiB, MiB, GiB, TiB)", "bytes")
	return Size(n), err
}

// ParseRate reads a rate such as 100Gbps, 100Gb/s or 12.5GB/s, or "unlimited".
// Letter case matters only in that B/s and Bps mean bytes.
func ParseRate(text string) (Rate, error) {
	if strings.EqualFold(strings.TrimSpace(text), "unlimited") {
		return Unlimited, nil
	}
	number, name := splitQuantity(text)
	if number != nil && (strings.Contains(name, "B/") || strings.HasSuffix(name, "Bps")) {
		number.Mul(number, big.NewRat(8, 1))
	}
	name = strings.NewReplacer("bit/s", "bps", "b/s", "bps").Replace(strings.ToLower(name))
	n, err := toBaseUnits(number, factorOf(rateScales, name), "rate such as 100Gbps or 12.5GB/s", "bits per second")
	return Rate(n), err
}

// ParsePower reads a power such as 2.5W.
func ParsePower(text string) (Power, error) {
	number, name := splitQuantity(text)
	n, err := toBaseUnits(number, factorOf(powerScales, name), "power such as 2.5W (uW, mW, W)", "microwatts")
	return Power(n), err
}

// splitQuantity separates a number from the name of its unit, which may be empty. The number is nil if text is not of
// that form.
func splitQuantity(text string) (number *big.Rat, name string) {
	const mostDigits = 100 // exact arithmetic takes time in the square of the digits
	m := quantity.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil || len(m[1]) > mostDigits {
		return nil, ""
	}
	number, _ = new(big.Rat).SetString(m[1])
	return number, m[2]
}

// factorOf returns the size of the named unit, in any letter case, or 0 for an unknown name.
func factorOf(scales []scale, name string) int64 {
	for _, s := range scales {
		if strings.EqualFold(s.name, name) {
			return s.factor
		}
	}
	return 0
}

// toBaseUnits returns number × factor, which must be whole and fit 64 bits. Its errors name the wanted quantity or the
// base unit, and follow the words "KEY is VALUE, but".
func toBaseUnits(number *big.Rat, factor int64, wanted, base string) (int64, error) {
	if number == nil || factor == 0 {
		return 0, errors.New("must be a " + wanted)
	}
	number.Mul(number, big.NewRat(factor, 1))
	if !number.IsInt() {
		return 0, errors.New("must be a whole number of " + base)
	}
	if !number.Num().IsInt64() {
		return 0, errors.New("must be under 2^63 " + base)
	}
	return number.Num().Int64(), nil
}

// largestScale returns the largest scale that is at most n, or else the base unit.
func largestScale(scales []scale, n int64) scale {
	best := scales[0]
	for _, s := range scales {
		if n >= s.factor {
			best = s
		}
	}
	return best
}

// formatExact prints n with all its digits. The scales must be powers of ten.
func formatExact(scales []scale, n int64) string {
	s := largestScale(scales, n)
	digits := big.NewRat(n, s.factor).FloatString(18)
	return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".") + s.name
}

// formatRounded prints n to four significant digits.
func formatRounded(scales []scale, n int64) string {
	s := largestScale(scales, n)
	value := float64(n) / float64(s.factor)
	if value >= 1000 {
		return fmt.Sprintf("%.0f %s", value, s.name)
	}
	return strconv.FormatFloat(value, 'g', 4, 64) + " " + s.name
}

// String prints t exactly, as in 170.1856us.
func (t Time) String() string { return formatExact(timeScales, int64(t)) }

// Rounded prints t for people, as in 170.2 us.
func (t Time) Rounded() string { return formatRounded(timeScales, int64(t)) }

// String prints r exactly, as in 100Gbps.
func (r Rate) String() string {
	if r == Unlimited {
		return "unlimited"
	}
	return formatExact(rateScales, int64(r))
}

// String prints p exactly, as in 2.5W.
func (p Power) String() string { return formatExact(powerScales, int64(p)) }

// String prints s exactly, as in 128KiB, 2MB or 4064B.
func (s Size) String() string {
	for _, scales := range [][]scale{decimalScales, binaryScales} {
		if unit := largestScale(scales, int64(s)); unit.factor > 1 && int64(s)%unit.factor == 0 {
			return strconv.FormatInt(int64(s)/unit.factor, 10) + unit.name
		}
	}
	return strconv.FormatInt(int64(s), 10) + "B"
}

// Rounded prints s for people, as in 867.1 kB.
func (s Size) Rounded() string { return formatRounded(decimalScales, int64(s)) }
