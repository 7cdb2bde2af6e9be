package sizes

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

// Limits on a CDF file.
const (
	maxFileMiB   = 16
	maxLineBytes = 1 << 10 // without its comment
	maxRows      = 1_000_000
	maxNotes     = 1000 // headings, and the comments that are searched for a unit
)

const layoutRemedy = "write a size and its cumulative probability on each line"

// A dialect is one tool's way of writing a CDF. No file says which it is in.
type dialect struct {
	name     string
	unit     float64 // bytes
	sampling string
}

var (
	hpcc             = dialect{"HPCC dialect", 1, Linear}
	trafficGenerator = dialect{"TrafficGenerator dialect", 1, Linear}
	ns2              = dialect{"ns-2 dialect", 1460, Linear}
	homa             = dialect{"Homa dialect", 1, Step}
	ccdf             = dialect{"a CCDF", 1, Linear}
	pmf              = dialect{"each size's own share", 1, Step}
)

// A file is a CDF file while it is read.
type file struct {
	path        string
	option      float64 // the user's size unit in bytes, or 0
	decimalMark byte    // '.', ',' or, if no number shows it, 0
	warnings    []string
}

func (f *file) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.path, line, fmt.Sprintf(format, args...))
}

func (f *file) warnf(line int, format string, args ...any) {
	f.warnings = append(f.warnings, f.errorf(line, format, args...).Error())
}

func (f *file) tooManyPoints(line int) error {
	return f.errorf(line, "the CDF has over %d points, which is the limit: keep every tenth, say", maxRows)
}

func readFile(path string, opts Options) (*Distribution, error) {
	text, err := textfile.ReadAnyLines(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	return parseFile(text, path, opts)
}

func parseFile(text, path string, opts Options) (*Distribution, error) {
	f := &file{path: path, option: float64(opts.Unit)}
	s, err := f.readSheet(text)
	if err != nil {
		return nil, err
	}
	l, err := f.findLayout(s.header, s.rows)
	if err != nil {
		return nil, err
	}
	f.unswap(&l, s.rows)
	form := dialectOf(s, l)
	stated, err := f.chooseUnit(f.statedUnit(l.sizeTitle, s.header, s.notes), form)
	if err != nil {
		return nil, err
	}
	bytes := cmp.Or(stated, form.unit)
	curve, err := f.readCurve(s.rows, l, bytes, stated == 0 && form != ns2)
	if err != nil {
		return nil, err
	}
	t, err := f.tableOf(curve, l)
	if err != nil {
		return nil, err
	}
	d := t.distribution(cmp.Or(opts.Sampling, form.sampling), bytes)
	if !(t[len(t)-1].size*bytes <= maxBytes && d.Mean >= 1) {
		return nil, f.errorf(curve[len(curve)-1].line, "the sizes must be at most 2^50 bytes, "+
			"and their mean at least 1: check their unit")
	}
	if form == homa {
		if err := f.checkHoma(s.mean, t, stated); err != nil {
			return nil, err
		}
	}
	d.Name, d.File, d.Warning = path, path, strings.Join(f.warnings, "; ")
	d.About = fmt.Sprintf("%s, in units of %.16g B, %s", form.name, bytes, d.About)
	return d, nil
}

func dialectOf(s sheet, l layout) dialect {
	switch {
	case l.kind == mass || l.kind == counts:
		return pmf
	case len(s.mean.cells) > 0:
		return homa
	case l.ns2:
		return ns2
	case l.kind == complementary:
		return ccdf
	case wholeOf(lastValue(s.rows, l.probability)) == 100:
		return hpcc
	}
	return trafficGenerator
}

// unswap exchanges two untitled columns if only the first can be the probabilities.
func (f *file) unswap(l *layout, rows []row) {
	last := rows[len(rows)-1].cells
	switch {
	case l.named || l.ns2:
	case strings.HasSuffix(last[l.size], "%") && !strings.HasSuffix(last[l.probability], "%"): // R's quantiles
		l.size, l.probability, l.sizeTitle = l.probability, l.size, ""
	case wholeOf(lastValue(rows, l.size)) == 1 && wholeOf(lastValue(rows, l.probability)) == 0 &&
		lastValue(rows, l.probability) > 100:
		l.size, l.probability, l.sizeTitle = l.probability, l.size, ""
		f.warnf(rows[len(rows)-1].line, "the first column ends at 1 and the second does not, "+
			"so the first is taken for the probabilities")
	}
}

// readCurve reads the points, with their sizes in units of so many bytes. assumed says that nothing states that unit.
func (f *file) readCurve(rows []row, l layout, bytes float64, assumed bool) ([]reading, error) {
	curve := make([]reading, len(rows))
	var fractional, overruled []row
	for i, r := range rows {
		size, sizeSuffix, err := f.quantity(r, l.size)
		if err != nil {
			return nil, err
		}
		share, shareSuffix, err := f.quantity(r, l.probability)
		own, hasUnit := suffixUnit(sizeSuffix)
		switch {
		case err != nil:
			return nil, err
		case size < 0 || sizeSuffix == "%":
			return nil, f.notNumber(r, l.size)
		case shareSuffix != "" && shareSuffix != "%":
			return nil, f.notNumber(r, l.probability)
		case hasUnit && own.bytes == 0:
			own.line, own.text = r.line, r.cells[l.size]
			if _, err := f.chooseUnit(own, dialect{}); err != nil {
				return nil, err
			}
		case hasUnit:
			size *= own.bytes / bytes
			if f.option != 0 && own.bytes != f.option {
				overruled = append(overruled, r)
			}
		case assumed && 0 < size && size < 1:
			return nil, f.errorf(r.line, "the size %.40s is under one byte, so the sizes must be in another unit: "+
				"set size-unit, to 1kB for example, or title the columns as in \"size (kB),cdf\"", r.cells[l.size])
		case assumed && size < smallestFrame && size != math.Trunc(size):
			fractional = append(fractional, r)
		}
		if shareSuffix == "%" {
			share /= 100
		}
		curve[i] = reading{point{size, share}, r.line}
	}
	if len(overruled) > 0 {
		f.warnf(overruled[0].line, "%.40q has its own unit, which is used instead of size-unit",
			overruled[0].cells[l.size])
	}
	if len(fractional) > 0 {
		f.warnf(fractional[0].line, "the size %.40s is read in bytes, though it is no whole number: "+
			"if the sizes are in another unit, set size-unit", fractional[0].cells[l.size])
	}
	return curve, nil
}

// smallestFrame is Ethernet's least frame, in bytes. Below it, a fraction of a byte suggests another unit.
const smallestFrame = 64

// tableOf returns the CDF of a curve of any kind.
func (f *file) tableOf(curve []reading, l layout) (table, error) {
	descends := slices.IsSortedFunc(curve, func(a, b reading) int { return bySize(b, a) })
	if descends && curve[0].size > curve[len(curve)-1].size {
		slices.Reverse(curve)
	}
	var err error
	switch l.kind {
	case mass, counts:
		err = f.accumulate(curve, l.kind)
	case complementary:
		err = f.complement(curve)
	default:
		err = f.explainShape(curve, l)
	}
	if err != nil {
		return nil, err
	}
	return f.mend(curve)
}

// checkHoma compares a table with the mean that its file declares. stated is the unit of its sizes, or 0.
func (f *file) checkHoma(declared row, t table, stated float64) error {
	want, _, err := f.quantity(declared, 0)
	switch mean := t.distribution(Step, 1).Mean; {
	case err != nil:
		return err
	case math.Abs(mean-want) > mean/100:
		f.warnf(declared.line, "the file declares a mean of %v, but its points give %.6g: the points are used",
			want, mean)
	case stated == 0 && strings.HasPrefix(filepath.Base(f.path), "DCTCP"):
		f.warnf(declared.line, "the file is read in bytes, but Homa's files of that name count packets: "+
			"set size-unit, to 1460 for example")
	}
	return nil
}
