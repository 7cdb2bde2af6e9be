package flows

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// The decimal mark and the kind of hosts and times are taken from at most searchedRows. errEnough ends the search.
const searchedRows = 10_000

var errEnough = errors.New("enough")

// sample finds from the first rows whether hosts have names, the form of the times, and the decimal mark.
func (t *table) sample() error {
	t.mark = '.'
	if t.delimiter == ';' {
		t.mark = ','
	}
	stated := t.columns[timeColumn].title + t.columns[dateColumn].title + strings.Join(t.units.cells, " ")
	rows, search := 0, orderSearch{order: cmp.Or(t.DateOrder, statedOrder(stated))}
	err := t.eachRow(func(v *values, line int64) error {
		rows++
		if rows == 1 {
			if err := t.sampleFirst(v); err != nil {
				return err
			}
			search.needless = !t.dated
		}
		search.add(v[timeColumn], v[dateColumn], line)
		if rows <= searchedRows {
			t.sampleNumbers(v)
		} else if search.isOver() {
			return errEnough
		}
		return nil
	})
	if skipped := t.sieve.describe(); err == nil && rows == 0 && skipped != nil {
		return fmt.Errorf("%s has no flows (%s): check its columns", t.path, strings.Join(skipped, "; "))
	} else if err == nil {
		t.dateOrder, err = search.result(t.path)
	}
	return err
}

// serialDate matches a spreadsheet's count of days from 1900, between the years 2009 and 2050.
var serialDate = regexp.MustCompile(`^(4\d|5[0-4])\d{3}([.,]\d+)?$`)

func (t *table) sampleFirst(v *values) error {
	if !hostNumber.MatchString(v[sourceColumn]) {
		t.names = &hostNames{numbers: map[string]int{}}
	}
	t.dated = isDate(v[timeColumn])
	if t.columns[timeColumn].unit != "" || t.TimeUnit != "" {
		return nil
	}
	t.unixUnit = unixUnit(v[timeColumn])
	key := titleKey(t.columns[timeColumn].title)
	if serialDate.MatchString(v[timeColumn]) && (strings.Contains(key, "date") || strings.Contains(key, "stamp")) {
		return fmt.Errorf("the time %s may be a spreadsheet's count of days: format the column as "+
			"yyyy-mm-dd hh:mm:ss.000 and save it again, or if it is in seconds, give --time-unit s",
			input.Quote(v[timeColumn]))
	}
	return nil
}

func (t *table) sampleNumbers(v *values) {
	if t.names != nil {
		t.names.sample(v[sourceColumn])
		t.names.sample(v[destinationColumn])
	}
	for _, r := range [...]role{timeColumn, sizeColumn, replyColumn} {
		if number, _ := splitUnit(v[r]); !t.markKnown && (r != timeColumn || !t.dated) && decimalMark(number) != 0 {
			t.mark, t.markKnown = decimalMark(number), true
		}
	}
}
