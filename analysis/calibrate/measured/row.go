package measured

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

var (
	// numeric matches what a benchmark may print for a number, usable or not.
	numeric = regexp.MustCompile(`(?i)^[-+]?(?:nan|inf|infinity|[\d.,]*\d[.,]?(?:e[-+]?\d+)?)$`)

	// Both suites print at least two decimals, so a measurement with fewer was cut
	// short. Exactly two after a comma cannot be a group of thousands.
	measurement = regexp.MustCompile(`^\d+(?:\.\d{2,}|,\d\d)$`)
	whole       = regexp.MustCompile(`^\d+$`)

	// imbFailure matches what IMB prints in place of a row's measurements.
	imbFailure = regexp.MustCompile(`^(?:out-of-mem|time-out|int-overflow)`)
)

// row reads a line under a header, which may be a row, a damaged row or noise.
func (p *parser) row(fields []string) {
	s := p.open
	at := slices.Index(s.columns, sizeColumn)
	size, sized := unit.Size(0), false
	if at >= 0 && at < len(fields) {
		n, err := strconv.ParseUint(fields[at], 10, 60)
		size, sized = unit.Size(n), err == nil
	}
	var time unit.Time
	var err error
	switch {
	case at+1 < len(fields) && (sized || at < 0) && imbFailure.MatchString(fields[at+1]):
		err = fmt.Errorf("IMB reports %s at %d B", imbFailure.FindString(fields[at+1]), size)
	case s.resemblesRow(fields, at, size, sized),
		p.unterminated && numeric.MatchString(fields[0]) && len(fields) == 1:
		time, err = s.time(fields, size, p.unterminated)
	default:
		// This line may be a row with noise mixed in. It gets a warning only if the next size turns out to be missing.
		next := strconv.FormatInt(int64(s.next()), 10)
		tail := len(fields) - len(s.columns) + at
		if at >= 0 && (sized && size == s.next() || tail >= at && strings.HasSuffix(fields[tail], next)) {
			s.suspect = p.line
		}
		return
	}
	if sized {
		if s.suspect != 0 && s.started && size > s.next() {
			p.warnRow(s.suspect, "other output is mixed into it")
		}
		s.last, s.suspect = size, 0
	}
	s.started = true
	switch {
	case sized && size == 0 && s.Test.Collective(): // A collective of 0 bytes sends nothing, so the row is ignored.
	case err != nil:
		p.warnRow(p.line, "%v", err)
	default:
		p.add(size, time)
	}
}

// next returns the size that follows the latest row if sizes double, as they mostly do.
func (s *section) next() unit.Size { return max(1, 2*s.last) }

// resemblesRow tells rows, whole or damaged, from noise such as "2 more processes
// have sent help message". The size, if the table has one, is field number at.
func (s *section) resemblesRow(fields []string, at int, size unit.Size, sized bool) bool {
	numbers := !slices.ContainsFunc(fields, func(f string) bool {
		return !numeric.MatchString(f) && f != "Pass" && f != "Fail"
	})
	if at < 0 { // A barrier has a single row for each group.
		done := s.samples[0] != nil && s.samples[0].rows == s.rowsPerSize()
		return !done && numbers && (len(fields) > 1 || !whole.MatchString(fields[0]))
	}
	expected := sized && size == s.next()
	switch {
	case numbers && len(fields) == len(s.columns):
		return true
	case !sized || len(fields) == at+1:
		return expected && s.started
	case numbers && len(fields) < len(s.columns):
		return size > s.last || !s.started
	}
	digit := fields[at+1][0] >= '0' && fields[at+1][0] <= '9'
	return digit && (expected || !s.started && size <= 4 || size > s.last && len(fields) == len(s.columns))
}

// time returns the time that a row gives, or the reason not to trust it.
func (s *section) time(fields []string, size unit.Size, unterminated bool) (unit.Time, error) {
	if len(fields) < len(s.columns) {
		return 0, errors.New("it is cut short")
	} else if len(fields) > len(s.columns) {
		return 0, fmt.Errorf("it has %d fields under %d headings", len(fields), len(s.columns))
	}
	var value, step [defectsColumn + 1]float64 // By column. A step is the place value of the last digit printed.
	for i, c := range s.columns {
		field, ok := fields[i], false
		switch c {
		case otherColumn:
			ok = numeric.MatchString(field)
		case validationColumn:
			ok = field == "Pass"
		case groupColumn, sizeColumn, repetitionsColumn:
			ok = whole.MatchString(field)
		default:
			ok = measurement.MatchString(field) || c == rateColumn && s.imb && whole.MatchString(field)
		}
		number := strings.Replace(field, ",", ".", 1)
		_, decimals, _ := strings.Cut(number, ".")
		value[c], _ = strconv.ParseFloat(number, 64) // An overflow gives +Inf, which plausible refuses.
		step[c] = math.Pow10(-len(decimals))
		switch {
		case c == validationColumn && field == "Fail", c == defectsColumn && value[c] > 0:
			return 0, errors.New("it failed validation")
		case !ok, c == repetitionsColumn && value[c] == 0:
			return 0, fmt.Errorf("%s is damaged or cut short", quote(field))
		}
	}
	seconds := value[meanColumn] / 1e6
	switch {
	case s.Test.Windowed():
		if unterminated && value[bandwidthColumn] == 0 && step[rateColumn] == 1 {
			return 0, errors.New("it may be cut short") // No bandwidth confirms the message rate's last digits.
		}
		rate, err := s.messageRate(float64(size), value[:], step[:])
		if err != nil {
			return 0, err
		}
		seconds = float64(s.pairs) * float64(s.Window) / rate
		if s.Test == TwoWayWindow {
			seconds *= 2
		}
	case s.has(maxColumn):
		if max(value[minColumn], value[meanColumn]) > value[maxColumn]+1.5*step[maxColumn] {
			return 0, errors.New("its greatest time is below its mean or its least")
		}
		seconds = value[maxColumn] / 1e6
	}
	return plausible(value[sizeColumn], max(1, s.Window), seconds)
}

// messageRate returns the messages per second over all pairs and both directions,
// from whichever of the bandwidth and the printed rate has more significant digits.
func (s *section) messageRate(size float64, value, step []float64) (float64, error) {
	bandwidth, rate := value[bandwidthColumn], value[rateColumn]
	agree := func(megabyte float64) bool {
		rounding := (step[bandwidthColumn] + step[rateColumn]*size/megabyte) / 2
		return math.Abs(rate*size/megabyte-bandwidth) <= 1.01*rounding+bandwidth/1e4
	}
	if s.has(rateColumn) {
		decimal, binary := agree(1e6), s.imb && agree(1<<20)
		if !decimal && !binary {
			return 0, errors.New("its bandwidth and its message rate disagree")
		} else if decimal != binary {
			s.mebibytes = binary
		}
		if rate/step[rateColumn] > bandwidth/step[bandwidthColumn] {
			return rate, nil
		}
	}
	if s.mebibytes {
		return bandwidth * (1 << 20) / size, nil
	}
	return bandwidth * 1e6 / size, nil
}

// plausible converts the seconds that one rank took for some messages of a size, or returns an error if they cannot be
// right. Its bounds of 1 ns, an hour, 1 TiB and 10 TB/s are far from any real measurement.
func plausible(size float64, messages int, seconds float64) (unit.Time, error) {
	if seconds >= 1e-9 && seconds <= 3600 && size <= 1<<40 && size*float64(messages)/seconds <= 1e13 { // NaN fails.
		return unit.Time(math.Round(seconds * float64(unit.Second))), nil
	}
	return 0, fmt.Errorf("a time of %.3g us for %.12g B is not plausible", seconds*1e6, size)
}

// add records a usable row. OSU's sizes ascend, while IMB's -msglen allows any order.
func (p *parser) add(size unit.Size, time unit.Time) {
	s := p.open
	if s.samples == nil {
		s.samples = map[unit.Size]*sample{}
	}
	n := len(s.sizes)
	if !s.imb && n >= 2 && size < s.sizes[n-1] && size == max(1, 2*s.sizes[n-2]) {
		stray := s.sizes[n-1] // This row continues the last row but one, so the last was noise that looked like a row.
		p.warnRow(s.samples[stray].line, "%d B is out of order", stray)
		delete(s.samples, stray)
		s.sizes, n = s.sizes[:n-1], n-1
	}
	switch earlier := s.samples[size]; {
	case earlier == nil && (s.imb || n == 0 || size > s.sizes[n-1]):
		s.samples[size], s.sizes = &sample{time: time, line: p.line, rows: 1}, append(s.sizes, size)
		s.afterRepeat = false
	case earlier != nil && earlier.rows < s.rowsPerSize():
		earlier.time = max(earlier.time, time)
		earlier.rows++
	case s.afterRepeat: // The sizes have started again, so the rest belongs to another run.
		p.openUntitled()
	case s.repeated:
		s.leaveOut("its sizes keep repeating, as when two runs write to one file at once")
	default:
		p.warnRow(p.line, "%d B is repeated or out of order", size)
		s.repeated, s.afterRepeat = true, true
	}
}

func (p *parser) warnRow(line int, format string, args ...any) {
	p.warn(line, "a row of %s is left out: %s", p.open.Name, fmt.Sprintf(format, args...))
	p.open.warned = true
}

// quote shortens a piece of the file and makes it safe to print.
func quote(text string) string { return fmt.Sprintf("%.24q", text) }
