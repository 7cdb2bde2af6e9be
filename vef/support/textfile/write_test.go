package textfile_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

func writeText(w io.Writer) error {
	_, err := io.WriteString(w, "some text\n")
	return err
}

func TestWriteCompressesAsTheNameSays(t *testing.T) {
	const gzipMagic, zstdMagic, xzMagic = "\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd7zXZ\x00"
	for name, magic := range map[string]string{
		"a.vef": "some", "gz": "some", "a.zip.vef": "some", "a.gz": gzipMagic, "a.json.GZ": gzipMagic,
		"a.zst": zstdMagic, "a.Zstd": zstdMagic, "a.vef.xz": xzMagic, "a.XZ": xzMagic,
	} {
		path := filepath.Join(t.TempDir(), name)
		must(0, textfile.Write(path, writeText))
		if content := string(must(os.ReadFile(path))); !strings.HasPrefix(content, magic) {
			t.Errorf("%s holds %q", name, content)
		}
		if text, err := textfile.Read(path, 1); text != "some text\n" || err != nil {
			t.Errorf("%s reads as %q, %v", name, text, err)
		}
	}
}

func TestWriteRefusesANameThatItCannotHonour(t *testing.T) {
	dir := t.TempDir()
	for _, suffix := range strings.Fields(".bz2 .BZ2 .lz4 .lzma .Z .zip .7z .tar .tgz .txz .tar.gz .TAR.xz .gz.gz") {
		err := textfile.Write(filepath.Join(dir, "a.vef"+suffix), writeText)
		if err == nil || !strings.Contains(err.Error(), "ends in "+suffix+", which") {
			t.Errorf("%s gives %v", suffix, err)
		}
	}
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("the refusals leave %v", left)
	}
}
