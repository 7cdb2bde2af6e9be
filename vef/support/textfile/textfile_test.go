package textfile

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	zip := func(text string) string {
		var out strings.Builder
		w := gzip.NewWriter(&out)
		_, _ = w.Write([]byte(text))
		w.Close()
		return out.String()
	}
	for _, c := range []struct{ file, want, wantErr string }{
		{"\xef\xbb\xbfa\r\nb\rc\n", "a\nb\nc\n", ""},
		{"\xff\xfe\xe9\x00\r\x00\n\x00", "é\n", ""},
		{zip("\xfe\xff\x00a"), "a", ""},
		{"a\xe9", "a\ufffd", ""},
		{strings.Repeat("a", 1<<20), strings.Repeat("a", 1<<20), ""},
		{zip(strings.Repeat("a", 1<<20+1)), "", "limit of 1 MiB"},
		{strings.Repeat("a\r\n", 5000), strings.Repeat("a\n", 5000), ""}, // some CR ends a piece
		{"BZh1 BZh2 25Gbps\n", "BZh1 BZh2 25Gbps\n", ""},
		{"BZh9\x17\x72\x45\x38\x50\x90\x00\x00\x00\x00", "", ""}, // bzip2 of nothing
		{zip("abc")[:15], "", "copy it again"},
		{"\x1f\x8b", "", "copy it again"},
	} {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(c.file), 0o666); err != nil {
			t.Fatal(err)
		}
		got, err := Read(path, 1)
		if got != c.want || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%.40q gives %.40q, %v; want %.40q, %s", c.file, got, err, c.want, c.wantErr)
		}
	}
}

func TestOnlyReadLimitsALine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte("a\n"+strings.Repeat("a", MaxLine+1)), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, 8); err == nil || !strings.Contains(err.Error(), "f has a line over the limit of 4 MiB") {
		t.Errorf("Read gives %v", err)
	}
	if text, err := ReadAnyLines(path, 8); err != nil || len(text) != MaxLine+3 {
		t.Errorf("ReadAnyLines gives %d bytes, %v", len(text), err)
	}
}
