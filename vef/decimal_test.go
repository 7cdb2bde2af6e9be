package vef

import (
	"math"
	"strconv"
	"testing"
)

func TestFieldsAreWrittenAsStrconvWritesThem(t *testing.T) {
	check := func(n int64) {
		if got, want := string(appendField([]byte("x"), n)), "x"+strconv.FormatInt(n, 10)+" "; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	for n := range int64(1e4) { // every value of each half of a word
		check(n)
		check(n*1e4 + 9999 - n)
		check(n * 5e14)
	}
	for power := range 19 {
		check(int64(math.Pow10(power)) - 1)
		check(int64(math.Pow10(power)))
	}
	check(math.MaxInt64)
}
