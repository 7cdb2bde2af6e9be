package textfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

// xzipped makes a block of every 100 bytes, as xz does of every 24 MiB when it runs on several threads.
func xzipped(plain []byte) []byte {
	var packed bytes.Buffer
	w := must(xz.WriterConfig{BlockSize: 100, DictCap: 1 << 16}.NewWriter(&packed))
	must(w.Write(plain))
	must(0, w.Close())
	return packed.Bytes()
}

func unpack(packed []byte) (string, error) {
	plain, _, err := textfile.Decompress(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(plain)
	return string(text), err
}

func TestXZThatIsCutOrDamagedAnywhereIsAnError(t *testing.T) {
	const magicBytes = 5
	packed := xzipped([]byte(strings.Repeat("0 1 1500\n", 30)))
	for at := magicBytes; at < len(packed); at++ {
		if text, err := unpack(packed[:at]); err == nil {
			t.Errorf("cut to %d of %d bytes, it reads as %q", at, len(packed), text)
		}
		damaged := slices.Clone(packed)
		damaged[at] ^= 0x80
		if text, err := unpack(damaged); err == nil && text != strings.Repeat("0 1 1500\n", 30) {
			t.Errorf("damaged at byte %d, it reads as %q", at, text)
		}
	}
}

func TestXZStreamsMayBeJoinedAndPadded(t *testing.T) {
	padding := make([]byte, 8)
	text, err := unpack(slices.Concat(xzipped([]byte("one\n")), padding, xzipped([]byte("two\n")), padding))
	if text != "one\ntwo\n" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestXZDictionaryIsBounded(t *testing.T) {
	// The code 2n stands for a dictionary of 2^(n+12) bytes.
	for code, allowed := range map[byte]bool{30: true, 31: false, 40: false} {
		packed := xzipped([]byte("text"))
		header := packed[12:24] // of the first block
		header[4] = code
		binary.LittleEndian.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))
		text, err := unpack(packed)
		if allowed && (text != "text" || err != nil) || !allowed && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("code %d gives %q, %v", code, text, err)
		}
	}
}

func FuzzDecompress(f *testing.F) {
	f.Add(xzipped([]byte(strings.Repeat("0 1 1500\n", 30))))
	f.Fuzz(func(t *testing.T, packed []byte) {
		if text, err := unpack(packed); err == nil && bytes.HasPrefix(packed, []byte("\xfd7zXZ")) &&
			!bytes.HasSuffix(bytes.TrimRight(packed, "\x00"), []byte("YZ")) {
			t.Errorf("xz without a footer reads as %q", text)
		}
	})
}
