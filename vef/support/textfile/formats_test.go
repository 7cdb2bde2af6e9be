package textfile_test

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
	"github.com/vefkit/vefkit/workloads"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func encoded(trace *vef.Writer) (string, error) {
	defer trace.Close()
	var text strings.Builder
	err := trace.Encode(context.Background(), &text)
	return text.String(), err
}

// formats has a reader for each sample in testdata, and something that the description of its result must contain.
// The samples are kept in bzip2, since Go cannot write that; bzcat shows them.
var formats = []struct {
	name, want string
	read       func(path string) (string, error)
}{
	{"trace", "777 bytes", func(path string) (string, error) {
		trace, err := vef.LoadFile(context.Background(), path)
		if err != nil {
			return "", err
		}
		return fmt.Sprint(trace.Bytes(), " bytes"), trace.Close()
	}},
	{"flows", "0 0 1 777 0 500 -1", func(path string) (string, error) {
		trace, _, err := convert.Convert(context.Background(), path, convert.Options{})
		if err != nil {
			return "", err
		}
		return encoded(trace)
	}},
	{"fabric", "777Gbps", func(path string) (string, error) {
		c, err := config.Fabric(path)
		return c.Link.Rate.String(), err
	}},
	{"edges", "2 hosts, the first é", func(path string) (string, error) {
		c := must(config.Preset(config.DefaultPreset))
		must(0, c.Set("topology.path", path))
		fabric, err := netmodel.NewFabric(c, 2)
		if err != nil {
			return "", err
		}
		return fmt.Sprint(fabric.Topology().Hosts(), " hosts, the first ", fabric.Topology().Name(0)), nil
	}},
	{"mix", `component="\u00e9"`, func(path string) (string, error) {
		spec, err := workloads.Load(path)
		if err != nil {
			return "", err
		}
		trace, _, err := spec.Generate(context.Background(), nil)
		if err != nil {
			return "", err
		}
		return encoded(trace)
	}},
	{"cdf", "mean 777", func(path string) (string, error) {
		sizes, err := workloads.DescribeSizes(path, "", "")
		if err != nil {
			return "", err
		}
		return fmt.Sprint("mean ", sizes.Mean), nil
	}},
}

func TestEveryFormatReadsTheSameFiles(t *testing.T) {
	for _, format := range formats {
		t.Run(format.name, func(t *testing.T) {
			read := func(content []byte) (string, error) {
				path := filepath.Join(t.TempDir(), "input")
				must(0, os.WriteFile(path, content, 0o666))
				return format.read(path)
			}
			packed := must(os.ReadFile("testdata/" + format.name + ".bz2"))
			plain := must(io.ReadAll(bzip2.NewReader(bytes.NewReader(packed))))
			want, err := read(plain)
			if err != nil || !strings.Contains(want, format.want) {
				t.Fatalf("the plain text gives %q, %v; want %q", want, err, format.want)
			}

			var gzipped bytes.Buffer
			w := gzip.NewWriter(&gzipped)
			must(w.Write(plain))
			must(0, w.Close())
			crlf := bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n"))
			utf16 := func(order unicode.Endianness) []byte {
				return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(crlf))
			}
			zstded := must(zstd.NewWriter(nil)).EncodeAll
			for form, content := range map[string][]byte{
				"bzip2":            packed,
				"gzip":             gzipped.Bytes(),
				"zstd":             zstded(plain, nil),
				"pzstd":            zstded(plain, []byte("\x50\x2a\x4d\x18\x04\x00\x00\x00size")),
				"xz":               xzipped(plain),
				"CRLF":             crlf,
				"CR":               bytes.ReplaceAll(plain, []byte("\n"), []byte("\r")),
				"UTF-8 with a BOM": append([]byte("\ufeff"), plain...),
				"UTF-16LE":         utf16(unicode.LittleEndian),
				"UTF-16BE in zstd": zstded(utf16(unicode.BigEndian), nil),
			} {
				if got, err := read(content); got != want || err != nil {
					t.Errorf("%s gives %q, %v; want %q", form, got, err, want)
				}
			}

			for want, content := range map[string][]byte{
				"unexpected EOF":                   xzipped(plain)[:16],
				"unpack it with zstd -d --long=31": []byte("\x28\xb5\x2f\xfd\x00\x98\x09\x00\x00a"),
				"again":                            packed[:len(packed)-20],
			} {
				_, err := read(content)
				if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "input") {
					t.Errorf("got %v, want the file's name and %q", err, want)
				}
			}
		})
	}
}
