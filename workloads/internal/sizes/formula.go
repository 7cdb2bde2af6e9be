package sizes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A formula is a family of distributions. Its arguments are sizes, except that one may be a plain number. The name
// without arguments means the example.
type formula struct {
	usage    string
	example  string
	optional int // how many further arguments may follow
	number   int // which argument is not a size, or -1
	build    func(arguments []float64) (*Distribution, error)
}

var formulas = map[string]formula{
	"fixed":     {"fixed:SIZE", "100kB", 0, -1, fixed},
	"uniform":   {"uniform:MIN,MAX", "1kB,199kB", 0, -1, uniform},
	"lognormal": {"lognormal:MEAN,SIGMA", "100kB,1", 0, 1, lognormal},
	"pareto":    {"pareto:MEAN,SHAPE[,MAX]", "100kB,2.5", 1, 1, pareto},
}

// Formulas lists how each formula is written.
func Formulas() (usages []string) {
	for _, name := range slices.Sorted(maps.Keys(formulas)) {
		usages = append(usages, formulas[name].usage)
	}
	return usages
}

func (f formula) parse(text string) (*Distribution, error) {
	words := strings.Split(strings.ReplaceAll(cmp.Or(text, f.example), ":", ","), ",")
	if needed := strings.Count(f.example, ",") + 1; len(words) < needed || len(words) > needed+f.optional {
		return nil, fmt.Errorf("must be written %s", f.usage)
	}
	var arguments []float64
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
		value, err := parseArgument(words[i], i == f.number)
		if err != nil {
			return nil, fmt.Errorf("in %s, %q %w", f.usage, words[i], err)
		}
		arguments = append(arguments, value)
	}
	d, err := f.build(arguments)
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", f.usage, err)
	}
	name, _, _ := strings.Cut(f.usage, ":")
	d.Name = name + ":" + strings.Join(words, ",")
	return d, nil
}

func parseArgument(word string, isNumber bool) (float64, error) {
	if isNumber {
		if x, err := strconv.ParseFloat(word, 64); err == nil && x > 0 && x <= 100 {
			return x, nil
		}
		return 0, errors.New("must be a number over 0 and up to 100")
	}
	size, err := unit.ParseSize(word)
	if size > maxBytes {
		err = errors.New("must be at most 2^50 bytes")
	}
	return float64(size), err
}

func fixed(a []float64) (*Distribution, error) { return &Distribution{Mean: a[0]}, nil }

func uniform(a []float64) (*Distribution, error) {
	least, most := a[0], a[1]
	if least > most || most == 0 {
		return nil, errors.New("MAX must be at least MIN, and at least 1")
	}
	// Half a byte more at each end makes all the rounded sizes equally likely.
	return &Distribution{Mean: (least + most) / 2, quantile: func(u float64) float64 {
		return min(max(least-0.5+u*(most-least+1), least), most)
	}}, nil
}

func lognormal(a []float64) (*Distribution, error) {
	mean, sigma := a[0], a[1]
	if mean == 0 || sigma > 4 {
		return nil, errors.New("MEAN must be at least 1, and SIGMA, the deviation of the size's logarithm, at most 4")
	}
	return &Distribution{Mean: mean, quantile: func(u float64) float64 {
		return mean * math.Exp(sigma*math.Sqrt2*math.Erfinv(2*u-1)-sigma*sigma/2)
	}}, nil
}

// pareto builds a Pareto distribution, bounded if MAX is given. It chooses the minimum size so that the mean is MEAN.
func pareto(a []float64) (*Distribution, error) {
	mean, shape, most := a[0], a[1], math.Inf(1)
	least := mean * (shape - 1) / shape
	switch {
	case mean == 0:
		return nil, errors.New("MEAN must be at least 1")
	case len(a) == 2 && shape <= 1:
		return nil, errors.New("SHAPE must be over 1, or there is no mean without a MAX")
	case len(a) == 3 && a[2] <= mean:
		return nil, errors.New("MAX must be over MEAN")
	case len(a) == 3:
		most = a[2]
		low, high := 1e-3, mean
		if boundedParetoMean(low, most, shape) > mean {
			return nil, errors.New("no sizes up to MAX have so low a mean: raise SHAPE or lower MAX")
		}
		for range 100 {
			least = math.Sqrt(low * high)
			if boundedParetoMean(least, most, shape) < mean {
				low = least
			} else {
				high = least
			}
		}
	}
	kept := 1 - math.Pow(least/most, shape)
	return &Distribution{Mean: mean, quantile: func(u float64) float64 {
		return min(least*math.Pow(1-u*kept, -1/shape), most)
	}}, nil
}

func boundedParetoMean(least, most, shape float64) float64 {
	span := math.Log(most / least)
	integral := span // of x^-shape from 1 to most/least
	if shape != 1 {
		integral = math.Expm1((1-shape)*span) / (1 - shape)
	}
	return least * shape * integral / -math.Expm1(-shape*span)
}
