package flows

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// The values of [Options.DateOrder].
const (
	DayFirst   = "dmy"
	MonthFirst = "mdy"
)

var (
	// dayLayouts has the forms of a day for [time.Parse], by the order that they need. Commas and weekdays are gone.
	dayLayouts = map[string][]string{
		"": {
			"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2.1.06", "Jan 2 2006", "January 2 2006",
			"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "2/Jan/2006", "2. 1. 2006", "2006. 1. 2.",
			"Jan 2", // syslog's
		},
		DayFirst:   {"2/1/2006", "2/1/06", "2-1-2006", "2-1-06"},
		MonthFirst: {"1/2/2006", "1/2/06", "1-2-2006", "1-2-06"},
	}
	weekday = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]* `)
	// elapsedDays is how pandas and Python start a duration.
	elapsedDays = regexp.MustCompile(`^(\d{1,4}) days?$`)
	// basicISO is ISO 8601 without its punctuation.
	basicISO = regexp.MustCompile(`^(\d{8}T\d\d)(\d\d)(\d\d)`)
	// dottedClock is a time of day after a day, as Finland, Denmark and Oracle write it.
	dottedClock = regexp.MustCompile(`(\d \d\d?)\.(\d\d)\.(\d\d)`)
	// afterTime splits what follows a time of day into AM or PM, an offset from UTC, a zone's name and a year.
	afterTime = regexp.MustCompile(`^(?:([AP])\.?M\.?)? ?(?:(?:UTC|GMT)? ?([-+]\d\d?):?(\d\d)?)? ?` +
		`([\pL .()\[\]/_]*?) ?(\d{4})?$`)
	dateShape = regexp.MustCompile(`\d:\d\d|^\d{8}T\d{6}|^\d{1,4}[-/]\w{1,3}[-/]\d{1,4}$|^\d\d?\.\d\d?\.\d{2,4}$|` +
		`^\d{4}\.\d\d?\.\d\d?$|^\pL{3,9} +\d\d?,? \d{4}$|^\d\d? \pL{3,9} \d{4}$|` + dottedClock.String())
)

// isDate reports whether a cell looks like a date or a time of day, valid or not, rather than like a number.
func isDate(cell string) bool { return dateShape.MatchString(cell) }

// splitDate splits a cell into its day, its time of day, and what follows. Any of them may be "".
func splitDate(cell string) (day, clock, rest string) {
	if len(cell) > 8 && cell[8] == 'T' {
		cell = basicISO.ReplaceAllString(cell, "$1:$2:$3")
	}
	if !strings.Contains(cell, ":") {
		cell = dottedClock.ReplaceAllString(cell, "$1:$2:$3")
	}
	colon := strings.IndexByte(cell, ':')
	if colon < 0 {
		return cell, "", ""
	}
	if colon > 4 && cell[colon-5] == '/' && oneNumber.MatchString(cell[colon-4:colon]) { // as in 04/Mar/2025:10:00
		cell, colon = cell[:colon]+" "+cell[colon+1:], min(colon+3, len(cell))
	}
	start, end := colon, colon
	for start > 0 && isDigit(cell[start-1]) {
		start--
	}
	for end < len(cell) && (isDigit(cell[end]) || cell[end] == ':' || cell[end] == '.' || cell[end] == ',') {
		end++
	}
	return strings.TrimRight(cell[:start], "Tt_-,@ "), strings.TrimSuffix(cell[start:end], ","), cell[end:]
}

// parseDay returns the Unix time at which a day starts. order says how to read 03/04/2025, or is "" to refuse that.
func parseDay(day, order string) (seconds int64, ok bool) {
	day = weekday.ReplaceAllString(strings.Join(strings.Fields(strings.ReplaceAll(day, ",", " ")), " "), "")
	if m := elapsedDays.FindStringSubmatch(day); m != nil {
		days, _ := parseTimestamp(m[1], "s") // digits alone
		return days.seconds * secondsPerDay, true
	}
	for _, layouts := range [...][]string{dayLayouts[""], dayLayouts[order]} {
		for _, layout := range layouts {
			if t, err := time.Parse(layout, day); err == nil {
				return t.Unix(), true
			}
		}
	}
	return 0, false
}

const secondsPerHour, secondsPerDay = 3600, 24 * 3600

// A calendar reads the dates and times of day in one column, row after row.
type calendar struct {
	order string // DayFirst or MonthFirst

	// What the last row had, which the next will mostly have too.
	started        bool
	day, rest      string
	dayStart       int64
	offset         int64 // seconds east of UTC
	half           byte  // 'A' or 'P' for AM or PM, or 0
	zone, year     string
	secondOfTheDay int64

	midnights int64 // passed by times that have no day
}

var errNoDate = errors.New("it is no valid date or time of day: " +
	"write it as in 2025-03-04 10:00:00.25, and all times alike")

// read returns the time in a cell. day is the cell of a separate column for it, or "".
func (c *calendar) read(cell, day string) (timestamp, error) {
	ownDay, clock, rest := splitDate(cell)
	if ownDay != "" {
		day = ownDay
	} else if day != "" {
		day, _, _ = splitDate(day) // a spreadsheet may add 00:00:00
	}
	if !c.started || rest != c.rest {
		if err := c.readRest(rest); err != nil {
			return timestamp{}, err
		}
	}
	if c.year != "" {
		day += " " + c.year
	}
	if c.started && (day == "") != (c.day == "") {
		return timestamp{}, errors.New("some times have a day and others none: write all alike")
	}
	if day != c.day {
		var ok bool
		c.dayStart, ok = parseDay(day, c.order)
		if !ok {
			return timestamp{}, c.dayError(day)
		}
		c.day = strings.Clone(day)
	}
	m, err := c.readClock(clock)
	if err == nil && day == "" {
		err = c.passMidnight(m.seconds)
	}
	c.started, c.secondOfTheDay = true, m.seconds
	m.seconds += c.dayStart + c.midnights*secondsPerDay - c.offset
	return m, err
}

func (c *calendar) dayError(day string) error {
	for _, order := range [...]string{DayFirst, MonthFirst} {
		if _, ok := parseDay(day, order); ok {
			return fmt.Errorf("the dates are read in the order %s, which this one does not have: "+
				"write all alike, or correct --date-order", c.order)
		}
	}
	return fmt.Errorf("%s is no valid day: write it as in 2025-03-04", input.Quote(day))
}

// readRest reads what follows the time of day. A zone that has only a name needs no offset as long as it stays the
// same, since times count from the first flow.
func (c *calendar) readRest(rest string) error {
	m := afterTime.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(rest), " ")))
	if m == nil {
		return errNoDate
	}
	half, hours, minutes, zone := m[1]+"\x00", m[2], m[3], m[4]
	c.rest, c.half, c.year, c.offset = strings.Clone(rest), half[0], m[5], 0
	if hours != "" {
		h, _ := parseTimestamp(hours[1:], "s") // digits alone
		mm, _ := parseTimestamp(minutes, "s")
		c.offset = h.seconds*secondsPerHour + mm.seconds*60
		if hours[0] == '-' {
			c.offset = -c.offset
		}
	}
	if hours != "" || zone == "Z" || zone == "GMT" {
		zone = "UTC"
	}
	if c.started && zone != c.zone {
		return errors.New("its time zone is not that of the rows before it, and by how much is not known: " +
			"write all times in UTC, or with offsets such as +01:00")
	}
	c.zone = zone
	return nil
}

// readClock returns the time since midnight.
func (c *calendar) readClock(clock string) (timestamp, error) {
	layout := "15:04:05" // time.Parse takes any fraction after the seconds
	switch colons := strings.Count(clock, ":"); {
	case clock == "":
		return timestamp{}, nil
	case colons == 1 && strings.ContainsAny(clock, ".,"):
		return timestamp{}, errors.New("it has no hours, which a spreadsheet drops from times with a fraction: " +
			"format the column as yyyy-mm-dd hh:mm:ss.000, and save it again")
	case colons == 1:
		layout = "15:04"
	}
	t, err := time.Parse(layout, clock)
	hour, minute, second := t.Clock()
	if err != nil || c.half != 0 && hour > 12 {
		return timestamp{}, errNoDate
	}
	if c.half != 0 {
		hour %= 12
	}
	if c.half == 'P' {
		hour += 12
	}
	return timestamp{int64(hour*secondsPerHour + minute*60 + second), int64(t.Nanosecond()) * 1000}, nil
}

// passMidnight counts the days of times that have none. Rows may be in any order, so only a step from the last hours
// of a day to the first is taken for midnight, and a step back across it for a row that is a little late.
func (c *calendar) passMidnight(second int64) error {
	const certain, possible = 22 * secondsPerHour, 12 * secondsPerHour
	switch fall := c.secondOfTheDay - second; {
	case !c.started:
	case fall > certain:
		c.midnights++
	case -fall > certain && c.midnights > 0:
		c.midnights--
	case fall > possible:
		return errors.New("it may be earlier than the row before it, or on the next day: " +
			"add a column with the date, or if all flows are of one day, sort them by time")
	}
	return nil
}
