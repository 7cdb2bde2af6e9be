package hostlist

import (
	"fmt"
	"strings"
	"testing"
)

// The names are those that "scontrol show hostnames" prints, except that it takes no text after the last bracket.
func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"":                    "",
		"a,b c,,a":            "a b c a",
		"n[8-11]":             "n8 n9 n10 n11",
		"n[008-010,7],m":      "n008 n009 n010 n7 m",
		"n[098-101]":          "n098 n099 n100 n101",
		"r[1-2]n[0-1,5]":      "r1n0 r1n1 r1n5 r2n0 r2n1 r2n5",
		"[3-4]":               "3 4",
		"gpu[1-2]-ib,cpu[03]": "gpu1-ib gpu2-ib cpu03",
	} {
		if names, err := Expand(list, 6); err != nil || strings.Join(names, " ") != want {
			t.Errorf("%q gives %q, %v; want %s", list, names, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for list, want := range map[string]string{
		"a,n[1-3":                         `"n[1-3" has a bracket without`,
		"n1]":                             "bracket without",
		"n[]":                             `has "" in brackets`,
		"n[3-1]":                          `has "3-1" in brackets`,
		"n[a-c]":                          `has "a-c" in brackets`,
		"n[[1]]":                          `has "[1" in brackets`,
		"n[0-999999999999999]":            "the limit is 6",
		"a[1-3]b[1-3]":                    "the limit is 6",
		"n[1-6],m":                        `"m" makes too many names`,
		strings.Repeat("[1]", 256):        "over 255 bytes",
		strings.Repeat("n", 254) + "[10]": "over 255 bytes",
	} {
		if _, err := Expand(list, 6); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", list, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("login,gpu[01-04,09] rack[1-2]n[0-7]-ib")
	f.Fuzz(func(t *testing.T, list string) {
		const most = 100
		names, _ := Expand(list, most)
		again, err := Expand(strings.Join(names, ","), most)
		if len(names) > most || err != nil || fmt.Sprint(again) != fmt.Sprint(names) {
			t.Errorf("%q gives %q, and those give %q, %v", list, names, again, err)
		}
	})
}
