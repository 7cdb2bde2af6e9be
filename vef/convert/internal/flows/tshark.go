package flows

import (
	"slices"
	"strings"
)

// unpackTshark mends a row that tshark has written with commas but without quotes. frame.time has a comma, and in a
// tunnel or an ICMP error each field of IP has a value for each header, of which the first is the outer one. If that
// does not explain the surplus of cells, the row is returned as it is.
func unpackTshark(header, cells []string) []string {
	surplus, prefix := len(cells)-len(header), "ip."
	isTime := func(title string) bool { return title == "frame.time" || title == "frame.time_utc" }
	for _, title := range header {
		if isTime(title) {
			surplus--
		}
	}
	if !slices.ContainsFunc(cells, func(cell string) bool { return isAddress(cell) && !strings.Contains(cell, ":") }) {
		prefix = "ipv6."
	}
	repeated := 0
	for _, title := range header {
		if strings.HasPrefix(title, prefix) {
			repeated++
		}
	}
	if surplus < 0 || surplus > 0 && (repeated == 0 || surplus%repeated != 0) {
		return cells
	}
	mended, rest := make([]string, len(header)), cells
	for i, title := range header {
		count := 1
		mended[i] = rest[0]
		if isTime(title) {
			count, mended[i] = 2, rest[0]+", "+rest[1]
		} else if strings.HasPrefix(title, prefix) {
			count += surplus / repeated
			isUnlike := func(cell string) bool { return isAddress(cell) != isAddress(rest[0]) }
			if slices.ContainsFunc(rest[1:count], isUnlike) {
				return cells
			}
		}
		rest = rest[count:]
	}
	return mended
}
