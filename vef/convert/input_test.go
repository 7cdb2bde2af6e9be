package convert_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
)

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(content))
	must(0, w.Close())
	return packed.Bytes()
}

func xzipped(content []byte) []byte {
	var packed bytes.Buffer
	w := must(xz.WriterConfig{DictCap: 1 << 17}.NewWriter(&packed))
	must(w.Write(content))
	must(0, w.Close())
	return packed.Bytes()
}

func (f files) zip() []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, content := range f {
		must(must(w.Create(name)).Write([]byte(content)))
	}
	must(0, w.Close())
	return archive.Bytes()
}

func (f files) save(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range f {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return dir
}

func TestSamplesReadAlikeHoweverTheyArePacked(t *testing.T) {
	encoder := must(zstd.NewWriter(nil))
	for _, name := range []string{"dumpi-lulesh-8", "otf2-nas-is-8", "simgrid-nas-dt-5", "upc-heat-4"} {
		dir := os.DirFS("../../samples/" + name)
		want := must(convertPath(t, "../../samples/"+name, convert.Options{}))
		nested, compressed := files{"__MACOSX/._x": "junk"}, files{"job.sh": "NUMPROCS=8", "timings.csv": "1,8,4,100"}
		must(0, fs.WalkDir(dir, ".", func(path string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() {
				content := must(fs.ReadFile(dir, path))
				nested["a folder/é/"+path] = string(content)
				if strings.HasSuffix(path, ".gz") {
					compressed[path] = string(content)
				} else if len(compressed)%3 == 1 {
					compressed[path+".xz"] = string(xzipped(content))
				} else if len(compressed)%3 == 0 {
					compressed[path+".gz"] = string(gzipped(content))
				} else {
					compressed[path+".zst"] = string(encoder.EncodeAll(content, nil))
				}
			}
			return err
		}))
		packed := files{"a.tgz": string(gzipped(nested.tar())), "a.zip": string(nested.zip()), "a.tar": string(compressed.tar()),
			"a.txz": string(xzipped(nested.tar()))}.save(t)
		for _, path := range []string{packed + "/a.txz", packed + "/a.tgz", packed + "/a.zip", packed + "/a.tar", nested.save(t), compressed.save(t)} {
			if got, err := convertPath(t, path, convert.Options{}); err != nil || got.text != want.text {
				t.Errorf("%s as %s differs: %v", name, path, err)
			}
		}
	}
}

func TestOneFileStandsForItsSeries(t *testing.T) {
	for _, pattern := range []string{"upc-heat-4/*", "simgrid-nas-dt-5/*/*", "dumpi-lulesh-8/*", "otf2-nas-is-8/traces/*"} {
		paths := must(filepath.Glob("../../samples/" + pattern))
		whole := must(convertPath(t, filepath.Dir(paths[0]), convert.Options{}))
		if got := must(convertPath(t, paths[2], convert.Options{})); got.text != whole.text || len(got.Files) < len(paths) {
			t.Errorf("%s gives another trace than its folder, from %v", paths[2], got.Files)
		}
	}
}

func TestInputRefusals(t *testing.T) {
	const list = "time,src,dst,bytes\n1,0,1,8\n"
	packed, archive := gzipped([]byte(strings.Repeat(list, 3))), files{"a.csv": strings.Repeat(list, 99)}.tar()
	checkRefused(t, "", map[string]files{
		"in cannot be unpacked (unexpected EOF)":           {"f": string(packed[:len(packed)-5])},
		"in: the archive is cut short or damaged":          {"f": string(archive[:1500])},
		"if it is cut short or damaged, copy it again":     {"f": "\xfd7zXZ\x00"},
		"in is in none of the formats":                     one("hello"),
		"in is empty":                                      one(""),
		"in is a spreadsheet: save it as CSV":              {"f": string(files{"xl/workbook.xml": "<a/>"}.zip())},
		"in is VEF already":                                one("VEF3 1 0 0 0 0 0 1000"),
		"in holds 2 traces, such as in/a.csv and in/b.csv": {"a.csv": list, "b.csv": list},
		"in holds no trace, but 2 folders":                 {"a/a.csv": list, "b/b.csv": list},
		"in holds files in none of the formats":            {"../../a": "x", "/b": "y"},
	})
	for want, opts := range map[string]convert.Options{
		"--flop-rate has no meaning for a trace in the format csv": {FlopRate: 1},
		"the time window is empty":                                 {FromPS: 2, UntilPS: 1},
		"in has no flows in the time window":                       {UntilPS: 1},
		`--time-unit is "h"`:                                       {TimeUnit: "h"},
		`there is no format "pcap"`:                                {Format: "pcap"},
	} {
		if _, err := one(list).convert(t, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestAnInterruptEndsAConversion(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	opts := convert.Options{Progress: func(float64) { stop() }}
	if _, _, err := convert.Convert(ctx, "../../samples/upc-heat-4", opts); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// FuzzInput covers detection, compression and archives.
func FuzzInput(f *testing.F) {
	for _, trace := range []files{simgridScenarios[len(simgridScenarios)-1].files, otf2Scenarios[0].files, {"a/b": csvScenarios[0].files["f"]}} {
		f.Add(trace.tar())
		f.Add(trace.zip())
	}
	f.Add(gzipped([]byte(goalScenarios[0].files["f"])))
	f.Fuzz(func(t *testing.T, content []byte) { checkAny(t, files{"f": string(content)}, convert.Options{}) })
}

func TestEachFormatStatesItsLibrary(t *testing.T) {
	want := map[*result]vef.Library{
		must(one("src,dst,bytes,time|0,1,8,0").convert(t, convert.Options{})):       vef.BareFlows,
		must(one("num_ranks 1|rank 0 {|a: calc 5|}").convert(t, convert.Options{})): vef.BareFlows,
	}
	for name, library := range map[string]vef.Library{
		"dumpi-lulesh-8": vef.MPI, "otf2-nas-is-8": vef.MPI, "simgrid-nas-dt-5": vef.MPI, "upc-heat-4": vef.GASNet,
	} {
		want[must(convertPath(t, "../../samples/"+name, convert.Options{}))] = library
	}
	for r, library := range want {
		trace := must(vef.Load(t.Context(), strings.NewReader(r.text), "output"))
		if trace.Library() != library {
			t.Errorf("%s has library %q, want %q", r.Format, trace.Library(), library)
		}
		must(0, trace.Close())
	}
}
