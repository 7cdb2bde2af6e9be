package study

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A parameter is a key that differs between runs, with its values and their type. It becomes a column of every table.
type parameter struct {
	key        string
	values     []string   // the distinct values, in the order of the runs
	columnType *valueType // set if all values are plain numbers or booleans; otherwise the column is text
	valueType  *valueType // the type that parses the most values, or nil if none parses any
}

// A valueType is a way to read a parameter's text: as a number, a boolean, a time, a size or a rate.
type valueType struct {
	suffix string                // the unit in the name of the numeric column beside the text; "" for a plain type
	like   any                   // a value of the column's type
	read   func(text string) any // returns nil if the text is not of this type
	format func(float64) string  // nil for plain numbers
}

type numeric interface{ ~int64 | float64 }

// reader makes the read function of a valueType from a parser. The second argument gives the column's type.
func reader[T, As numeric](parse func(string) (T, error), _ As) func(string) any {
	return func(text string) any {
		if value, err := parse(text); err == nil {
			return As(value)
		}
		return nil
	}
}

// valueTypes returns all types. Of those that parse equally many of a parameter's values, the first is taken.
func valueTypes() []*valueType {
	parseInt := func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }
	formatSize := func(bytes float64) string { return unit.Size(bytes).String() }
	return []*valueType{
		{"", int64(0), reader(parseInt, int64(0)), nil},
		{"", 0.0, reader(studyfile.ParseNumber, 0.0), nil},
		{"", false, func(text string) any { return map[string]any{"true": true, "false": false}[text] }, nil},
		{"_ps", int64(0), reader(unit.ParseTime, int64(0)), unitFormat("_ps")},
		{"_bytes", int64(0), reader(unit.ParseSize, int64(0)), formatSize},
		{"_bps", int64(0), reader(unit.ParseRate, int64(0)), unitFormat("_bps")},
	}
}

// describeParameters collects the values of each of the plan's parameters, and finds their type.
func describeParameters(p *plan, runs []*run) (parameters []*parameter) {
	for _, key := range p.Parameters {
		param, seen := &parameter{key: key}, map[string]bool{}
		for _, r := range runs {
			if value, has := r.Values[key]; has && !seen[value] {
				param.values, seen[value] = append(param.values, value), true
			}
		}
		most := 0
		for _, s := range valueTypes() {
			isOtherType := func(text string) bool { return s.read(text) == nil }
			read := len(slices.DeleteFunc(slices.Clone(param.values), isOtherType))
			if read > most && key != studyfile.VariantKey {
				param.valueType, most = s, read
			}
		}
		if most == len(param.values) && param.valueType != nil && param.valueType.suffix == "" {
			param.columnType = param.valueType
		}
		parameters = append(parameters, param)
	}
	return parameters
}

// number returns a value as a number for an axis, and whether it is one.
func (p *parameter) number(text string) (float64, bool) {
	if p.valueType == nil || strings.EqualFold(text, "unlimited") {
		return 0, false
	}
	return asFloat(p.valueType.read(text))
}

func asFloat(value any) (float64, bool) {
	if whole, ok := value.(int64); ok {
		return float64(whole), true
	}
	number, ok := value.(float64)
	return number, ok
}

// columns returns the parameter's column. A quantity such as "100Gbps" stays text, and gets a second column that holds
// it as a number.
func (p *parameter) columns() []table.Column[row] {
	column := func(name string, s *valueType) table.Column[row] {
		return table.Computed(name, s.like, func(r *row) any {
			if text, has := r.Values[p.key]; has {
				return s.read(text)
			}
			return nil
		})
	}
	if p.columnType != nil {
		return []table.Column[row]{column(p.key, p.columnType)}
	}
	columns := []table.Column[row]{column(p.key, &valueType{like: "", read: func(text string) any { return text }})}
	if p.valueType != nil && p.valueType.suffix != "" {
		columns = append(columns, column(p.key+p.valueType.suffix, p.valueType))
	}
	return columns
}
