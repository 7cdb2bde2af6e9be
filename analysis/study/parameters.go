package study

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A parameter is a key that differs between runs, and what its values have in common.
type parameter struct {
	key        string
	values     []string   // the distinct ones, in the order of the runs
	columnType *valueType // that all have, or nil if they stay text
	valueType  *valueType // that some have, or nil
}

// A valueType reads values of one sort as a type of Parquet, or as nil.
type valueType struct {
	suffix string // of its column, if that is one beside the text
	like   any
	read   func(text string) any
	format func(float64) string // nil for plain numbers
}

func reader[T, As int64 | float64 | unit.Time | unit.Size | unit.Rate](parse func(string) (T, error), _ As) func(string) any {
	return func(text string) any {
		if value, err := parse(text); err == nil {
			return As(value)
		}
		return nil
	}
}

// valueTypes are tried in this order.
func valueTypes() []*valueType {
	return []*valueType{
		{"", int64(0), reader(func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }, int64(0)), nil},
		{"", 0.0, reader(studyfile.ParseNumber, 0.0), nil},
		{"", false, func(text string) any { return map[string]any{"true": true, "false": false}[text] }, nil},
		{"_ps", int64(0), reader(unit.ParseTime, int64(0)), unitFormat("_ps")},
		{"_bytes", int64(0), reader(unit.ParseSize, int64(0)), func(bytes float64) string { return unit.Size(bytes).String() }},
		{"_bps", int64(0), reader(unit.ParseRate, int64(0)), unitFormat("_bps")},
	}
}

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
			read := len(slices.DeleteFunc(slices.Clone(param.values), func(text string) bool { return s.read(text) == nil }))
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

// number returns a value's place on an axis.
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

// columns returns the parameter's own, and for a quantity one more that holds it as a number.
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
