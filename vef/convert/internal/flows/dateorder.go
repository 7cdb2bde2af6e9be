package flows

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// An orderSearch looks through a column's dates for one that shows whether the day or the month comes first.
type orderSearch struct {
	order       string // once it is known
	needless    bool   // the dates are not of a form that leaves it open
	first, last string // days
	otherLine   int64  // of the first day that differs from the first, or 0
	other       string
}

func (s *orderSearch) isOver() bool { return s.order != "" || s.needless }

func (s *orderSearch) add(cell, day string, line int64) {
	if ownDay, _, _ := splitDate(cell); ownDay != "" {
		day = ownDay
	} else {
		day, _, _ = splitDate(day)
	}
	if s.isOver() || day == s.last && day != "" {
		return
	}
	asDayFirst, fitsDayFirst := parseDay(day, DayFirst)
	_, fitsMonthFirst := parseDay(day, MonthFirst)
	_, isPlain := parseDay(day, "")
	s.last = strings.Clone(day)
	switch {
	case fitsDayFirst && !fitsMonthFirst:
		s.order = DayFirst
	case fitsMonthFirst && !fitsDayFirst:
		s.order = MonthFirst
	case s.first == "":
		s.first, s.needless = s.last, isPlain || !fitsDayFirst
	case s.otherLine == 0 && fitsDayFirst:
		if first, _ := parseDay(s.first, DayFirst); first != asDayFirst || isPlain {
			s.other, s.otherLine = s.last, line
		}
	}
}

// result returns the order. If all flows are of one day, either will do.
func (s *orderSearch) result(path string) (string, error) {
	switch {
	case s.order != "":
		return s.order, nil
	case s.otherLine > 0:
		return "", fmt.Errorf("%s:%d: in the dates %s and %s, the day or the month may come first: "+
			"give --date-order %s or --date-order %s",
			path, s.otherLine, input.Quote(s.first), input.Quote(s.other), DayFirst, MonthFirst)
	}
	return DayFirst, nil
}

var orderInTitle = regexp.MustCompile(`(?i)(dd\Wmm)\Wyy|mm\Wdd\Wyy`)

// statedOrder returns the order that a title such as "Date (dd/mm/yyyy)" gives, or "".
func statedOrder(title string) string {
	switch m := orderInTitle.FindStringSubmatch(title); {
	case m == nil:
		return ""
	case m[1] != "":
		return DayFirst
	}
	return MonthFirst
}
