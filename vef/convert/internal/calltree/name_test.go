package calltree

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// The symbols are GCC's.
func TestFunctionNames(t *testing.T) {
	for symbol, want := range map[string]string{
		"solve_":                    "solve_",
		"_Z13TimeIncrementR6Domain": "TimeIncrement",
		"_ZNK4Grid4sizeEv":          "Grid::size",
		"_Z3sumIdET_PKS0_i":         "sum<double>",
		"_ZL4stepv.constprop.0":     "step",
		"_Znot a symbol":            "_Znot a symbol",
		" two\nlines\x1b[0m\xff ":   "two lines [0m\ufffd",
		"":                          "unnamed",
		"_ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE6resizeEm": "std::vector::resize",
	} {
		if got := FunctionName(symbol); got != want {
			t.Errorf("%q is named %q, want %q", symbol, got, want)
		}
	}
}

func TestLongNamesStayApart(t *testing.T) {
	long := "x" + strings.Repeat("é", 200)
	a, b := Name(long+"a"), Name(long+"b")
	if a == b || len(a) > 256 || !utf8.ValidString(a) || !strings.HasPrefix(a, long[:201]) {
		t.Errorf("got %q and %q", a, b)
	}
}
