package sizes

import (
	"cmp"
	"math"
	"slices"
)

// A curve that was read off a plot is mended within these tolerances, which are a few pixels of a usual figure.
const (
	probabilityTolerance = 0.005 // of the whole
	sizeTolerance        = 0.02  // of the size, since that axis is logarithmic
	rounding             = 1e-6  // of the whole; so small an error needs no warning
)

// A reading is a point as a file gives it. Its size is in the unit of its column.
type reading struct {
	point
	line int
}

// wholeOf returns 1 or 100 if a probability is within the tolerance of that, and otherwise 0.
func wholeOf(probability float64) float64 {
	for _, whole := range []float64{1, 100} {
		if math.Abs(probability/whole-1) <= probabilityTolerance+rounding {
			return whole
		}
	}
	return 0
}

func totalOf(curve []reading) (total float64) {
	for _, r := range curve {
		total += r.probability
	}
	return total
}

func bySize(a, b reading) int        { return cmp.Compare(a.size, b.size) }
func byProbability(a, b reading) int { return cmp.Compare(a.probability, b.probability) }

// accumulate turns the probability or the count of each size into a CDF that ends at 1.
func (f *file) accumulate(curve []reading, kind role) error {
	total, last := totalOf(curve), curve[len(curve)-1]
	switch whole := wholeOf(total); {
	case slices.MinFunc(curve, byProbability).probability < 0:
		least := slices.MinFunc(curve, byProbability)
		return f.errorf(least.line, "the probability is %v, but cannot be negative: correct it", least.probability)
	case whole != 0 && kind == mass && math.Abs(total/whole-1) >= rounding:
		f.warnf(last.line, "the probabilities add up to %.6g, and are scaled to %v", total, whole)
	case whole != 0:
	case wholeOf(last.probability) != 0 && slices.IsSortedFunc(curve, byProbability) &&
		last.probability > curve[0].probability:
		return f.errorf(last.line, "the title says that each line has its own size's share, but the column rises "+
			`to %v as a CDF does: if it is one, title it "cdf"`, last.probability)
	case kind == mass || total == 0 || math.IsInf(total, 0):
		return f.errorf(last.line, "the shares of the sizes add up to %.6g, not to 1 or 100 percent, so they are "+
			"incomplete, or a density: give cumulative probabilities", total)
	}
	slices.SortStableFunc(curve, bySize)
	total, sum := totalOf(curve), 0.0
	for i := range curve {
		sum += curve[i].probability
		curve[i].probability = sum / total
	}
	return nil
}

// complement turns a CCDF into a CDF.
func (f *file) complement(curve []reading) error {
	first, last := curve[0], curve[len(curve)-1]
	whole := 1.0
	if first.probability > 1+probabilityTolerance {
		whole = 100
	}
	if first.probability < last.probability || math.Abs(last.probability) > whole*probabilityTolerance {
		return f.errorf(last.line, "the CCDF ends at probability %v, but must fall to 0: "+
			`give it its tail or, if it is a CDF, title it "cdf"`, last.probability)
	}
	for i := range curve {
		curve[i].probability = whole - curve[i].probability
	}
	return nil
}

// explainShape returns the cause if a curve is some other thing than a CDF, or has the wrong end.
func (f *file) explainShape(curve []reading, l layout) error {
	first, last := curve[0], curve[len(curve)-1]
	whole, highest := wholeOf(last.probability), slices.MaxFunc(curve, byProbability)
	falls := slices.IsSortedFunc(curve, func(a, b reading) int { return byProbability(b, a) })
	switch {
	case whole != 0 && wholeOf(highest.probability) == whole:
		return nil
	case wholeOf(totalOf(curve)) != 0 && last.probability > 0 && l.kind != cumulative:
		return f.errorf(last.line, "the probabilities add up to %.6g, so they seem to be each size's own and not "+
			`cumulative: title their column "pmf", or else give the CDF its tail`, totalOf(curve))
	case falls && first.probability > last.probability:
		return f.errorf(last.line, "the probabilities fall from %v to %v, as those of a CCDF do: "+
			`title their column "ccdf", or give cumulative probabilities`, first.probability, last.probability)
	case highest.probability > last.probability*(1+probabilityTolerance):
		return nil // the place where it falls is the better clue
	case !l.named && wholeOf(last.size) != 0:
		return f.errorf(last.line, "the CDF ends at probability %v, not at 1 or 100 percent: "+
			"give it its tail or, if the probabilities are in the first column, %s", last.probability, titlesRemedy)
	case last.probability > 100, last.probability > 1 && last.probability < 2:
		return f.errorf(last.line, "the CDF ends at probability %v, which passes 1 or 100 percent by more than the "+
			"%v%% that is mended: divide the probabilities by it", last.probability, 100*probabilityTolerance)
	}
	return f.errorf(last.line, "the CDF ends at probability %v, more than %v%% short of 1 or 100 percent, "+
		"so it is incomplete: give it its tail", last.probability, 100*probabilityTolerance)
}

// mend returns the table of a CDF whose probabilities end near 1 or 100. Where a column falls within its tolerance,
// it is held at its highest value so far.
func (f *file) mend(curve []reading) (table, error) {
	last := curve[len(curve)-1]
	slack := probabilityTolerance * wholeOf(last.probability)
	points := make([]point, len(curve))
	var peak point
	var held []int // lines
	for i, r := range curve {
		switch {
		case r.size < peak.size*(1-sizeTolerance):
			return nil, f.errorf(r.line, "the size falls from %v to %v: sort the lines by size", peak.size, r.size)
		case r.probability < peak.probability-slack*(1+rounding):
			return nil, f.errorf(r.line, "the probability falls from %v to %v, which a CDF cannot: "+
				"give cumulative probabilities", peak.probability, r.probability)
		case r.size < peak.size || r.probability < peak.probability-slack*rounding:
			held = append(held, r.line)
		}
		peak = point{max(peak.size, r.size), max(peak.probability, r.probability)}
		points[i] = peak
	}
	if len(held) > 0 {
		f.warnf(held[0], "the curve falls a little, as one read off a plot does, and is held level instead "+
			"(at %d of its points)", len(held))
	}
	switch whole := wholeOf(last.probability); {
	case peak.probability/whole-1 >= rounding:
		f.warnf(last.line, "the CDF passes %v and reaches %.6g, so it is scaled down", whole, peak.probability)
	case 1-peak.probability/whole >= rounding:
		f.warnf(last.line, "the CDF ends at %.6g and is scaled up to %v: if its tail is missing, the mean is too low",
			peak.probability, whole)
	}
	return scaled(points, peak.probability), nil
}
