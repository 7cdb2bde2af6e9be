package textfile

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// The lines must not depend on where a read ends, least of all between a CR and its LF.
func TestLinesAgreeWithSplittingTheWholeText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"\r", "\n", "\r\n", "a", "é", strings.Repeat("b", 4095)})
		text := strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "pieces"), "")
		var want []string
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
			want = append(want, strings.TrimSuffix(line, "\n"))
		}
		for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			var got []string
			lines := Lines(in, MaxLine)
			for lines.Scan() {
				got = append(got, lines.Text())
			}
			if !slices.Equal(got, want) || lines.Err() != nil {
				t.Fatalf("got %.20q, %v; want %.20q", got, lines.Err(), want)
			}
		}
	})
}

func TestLinesStopAtALineOverTheLimit(t *testing.T) {
	const limit = 1 << 16
	lines := Lines(strings.NewReader(strings.Repeat("a", limit-1)+"\n"+strings.Repeat("a", limit+1)+"\n"), limit)
	if !lines.Scan() || lines.Scan() || !errors.Is(lines.Err(), bufio.ErrTooLong) {
		t.Errorf("got %v, want one line and then ErrTooLong", lines.Err())
	}
}
