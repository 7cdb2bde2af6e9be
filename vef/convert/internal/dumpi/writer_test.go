package dumpi

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func put(b []byte, bytes int, values ...int64) []byte {
	for _, v := range values {
		b = append(b, binary.BigEndian.AppendUint64(nil, uint64(v))[8-bytes:]...)
	}
	return b
}

// encodeRank writes a rank file for calls such as "Send count=4 dest=1; Barrier".
// A field is 0 or empty unless given, except that communicators are the world
// and datatypes are bytes. Lists have commas; statuses are triples of source,
// tag and cancelled; at= is the time in seconds.
func encodeRank(program string) []byte {
	b := put([]byte(magic), 4, 0, 0)
	for text := range strings.SplitSeq(program, ";") {
		words := strings.Fields(text)
		if len(words) == 0 {
			continue
		}
		given := map[string][]int64{}
		for _, word := range words[1:] {
			name, list, _ := strings.Cut(word, "=")
			for item := range strings.SplitSeq(list, ",") {
				n, _ := strconv.ParseInt(item, 10, 64)
				given[name] = append(given[name], n)
			}
		}
		id := slices.IndexFunc(calls[:], func(c *call) bool { return c != nil && strings.TrimPrefix(c.name, "MPI_") == words[0] })
		b = put(put(b, 2, int64(id)), 1, hasStatuses|hasWallTimes)
		for range 2 {
			b = put(put(b, 2, append(given["at"], 0)[0]), 4, 0)
		}
		for _, f := range calls[id].fields {
			if !f.atRoot || slices.Equal(given["commrank"], given["root"]) {
				b = encodeField(b, f, given[f.name])
			}
		}
	}
	b = put(b, 2, endMark)
	header := int64(len(b))
	b = append(put(b, 1, 13, 0, 0), magic...)
	return put(b, 8, 0, 0, 0, header, 8, 0, 0)
}

func encodeField(b []byte, f field, values []int64) []byte {
	width := map[string]int{"b": 1, "h": 2, "i": 4, "q": 8}
	switch {
	case width[f.code] > 0:
		usual := int64(0)
		if f.code == "h" && strings.HasSuffix(f.name, "comm") {
			usual = commWorld
		} else if strings.HasSuffix(f.name, "type") {
			usual = 5
		}
		return put(b, width[f.code], append(values, usual)[0])
	case f.code == "S", f.code == "II":
		b = put(b, 4, int64(len(values)/3))
		for v := range slices.Chunk(values, 3) {
			if f.code == "II" {
				b = put(put(b, 4, 3), 4, v...)
			} else {
				b = put(put(put(b, 4, 0, v[0]), 1, v[2], 0), 4, v[1])
			}
		}
		return b
	}
	return put(put(b, 4, int64(len(values))), width[strings.ToLower(f.code)], values...)
}

// writeRun returns a folder with a rank file for each program, and no meta file.
func writeRun(t testing.TB, programs ...string) string {
	dir := t.TempDir()
	for rank, program := range programs {
		writeFile(t, filepath.Join(dir, fmt.Sprintf("run-%04d.bin", rank)), encodeRank(program))
	}
	return dir
}

func writeFile(t testing.TB, path string, data []byte) {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}
