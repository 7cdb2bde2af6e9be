package flows

import (
	"math"
	"strconv"
)

// sums has the sum of each column over the flows so far. It finds a row of totals whatever its label, and one that
// has none, as pandas leaves it after df.loc["Total"] = df.sum() and to_csv(index=False).
type sums struct {
	rows, bytes int64
	seconds     float64
	hosts       [2]int64 // of their numbers, or of their names' lengths, since pandas joins names
}

// addToSums adds a row's flow to the sums.
func (t *table) addToSums(f *flow, v *values) {
	s, hosts := &t.sums, [2]int{f.src, f.dst}
	if t.names != nil {
		hosts = [2]int{len(v[sourceColumn]), len(v[destinationColumn])}
	}
	s.rows, s.bytes, s.seconds = s.rows+1, s.bytes+f.bytes, s.seconds+f.start.inSeconds()
	s.hosts[0], s.hosts[1] = s.hosts[0]+int64(hosts[0]), s.hosts[1]+int64(hosts[1])
}

// isRowOfSums reports whether all four cells of a row are the sums of those above. f has its time and size. After
// only two flows between numbered hosts that happens by chance, unless the row's hosts are the same.
func (t *table) isRowOfSums(f *flow, v *values) bool {
	const rounding = 1e-6 // of the sum of the times
	s := &t.sums
	if f.bytes != s.bytes || f.bytes == 0 || math.Abs(f.start.inSeconds()-s.seconds) > rounding*s.seconds ||
		s.rows < 2 || s.rows == 2 && t.names == nil && s.hosts[0] != s.hosts[1] {
		return false
	}
	for i, cell := range [...]string{v[sourceColumn], v[destinationColumn]} {
		value := float64(len(cell))
		if t.names == nil {
			value, _ = strconv.ParseFloat(t.normalize(cell, true), 64) // 0 if it is no number
		}
		if value != float64(s.hosts[i]) {
			return false
		}
	}
	return true
}
