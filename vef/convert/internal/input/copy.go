package input

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// copyToStore copies a file's content into the store.
func (in *Input) copyToStore(path string, content io.Reader) error {
	start := in.store.Size()
	_, err := io.Copy(stored{in}, content)
	in.copies[path] = io.NewSectionReader(stored{in}, start, in.store.Size()-start)
	return err
}

// copyStream is copyToStore for what the user has piped in. That can be endless, so it is
// refused at once if it starts as no format does.
func (in *Input) copyStream(stream io.Reader) error {
	const zeros = 512
	content := bufio.NewReader(stream)
	if start, err := content.Peek(zeros); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if bytes.Count(start, []byte{0}) == zeros {
		return fmt.Errorf("%s starts with nothing but zero bytes, so it is no trace: check the command that makes it",
			in.Path)
	}
	return in.copyToStore(in.Path, content)
}

type stored struct{ in *Input }

func (s stored) Write(p []byte) (int, error) {
	s.in.store.Append(p)
	return len(p), cmp.Or(s.in.store.Err(), s.in.ctx.Err())
}

func (s stored) ReadAt(p []byte, offset int64) (int, error) {
	return len(p), s.in.store.Read(p, offset)
}

// Section returns a file's content, decompressed, for reading at any offset. It holds no file open, so any number of
// sections can be read side by side. A compressed file has to be copied first; if its content does not start with
// magic, Section skips the copy and returns an empty reader.
func (in *Input) Section(path, magic string) (*io.SectionReader, error) {
	file, err := in.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.compressed {
		content := bufio.NewReader(file)
		if start, err := content.Peek(len(magic)); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		} else if string(start) != magic {
			return io.NewSectionReader(strings.NewReader(""), 0, 0), nil
		}
		if err := in.copyToStore(path, content); err != nil {
			return nil, err
		}
	}
	if c := in.copies[path]; c != nil {
		return io.NewSectionReader(reopened{in, path, c}, 0, c.Size()), nil
	}
	return io.NewSectionReader(reopened{in: in, path: path}, 0, in.size(path)), nil
}

// reopened opens a file for each read, unless there is a copy.
type reopened struct {
	in   *Input
	path string
	copy io.ReaderAt
}

func (r reopened) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.in.advance(len(p)); err != nil {
		return 0, err
	}
	if r.copy != nil {
		return r.copy.ReadAt(p, offset)
	}
	file, err := os.Open(r.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(p, offset)
}

const zipMagic = "PK\x03\x04"

// unpackArchive makes in.Path appear as a folder of its members, if it is a tar or zip archive.
func (in *Input) unpackArchive() error {
	const tarMagicAt = 257
	head, err := in.Head(in.Path)
	switch {
	case err != nil:
		return err
	case head.Bytes == "":
		return fmt.Errorf("%s is empty: check the command that made it", in.Path)
	case strings.HasPrefix(head.Bytes, zipMagic):
		err = in.unzip()
	case strings.HasPrefix(head.Bytes[min(tarMagicAt, len(head.Bytes)):], "ustar"):
		err = in.untar()
	default:
		return nil
	}
	delete(in.copies, in.Path)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, tar.ErrHeader),
		errors.Is(err, zip.ErrFormat), errors.Is(err, zip.ErrChecksum):
		return fmt.Errorf("%s: the archive is cut short or damaged (%w): copy it again", in.Path, err)
	case err != nil:
		return fmt.Errorf("reading the archive %s: %w", in.Path, err)
	case in.Find(filepath.Join(in.Path, "xl/workbook.xml")) != "", in.Find(filepath.Join(in.Path, "content.xml")) != "":
		return fmt.Errorf("%s is a spreadsheet: save it as CSV", in.Path)
	case in.folders[in.Path] == nil:
		return fmt.Errorf("%s is an archive without files: give the one that holds the trace", in.Path)
	}
	return nil
}

func (in *Input) untar() error {
	file, err := in.Open(in.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	for members := tar.NewReader(file); ; {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, file) // a checksum follows the end
			return err
		}
		if err == nil && member.FileInfo().Mode().IsRegular() {
			err = in.addMember(member.Name, members)
		}
		if err != nil {
			return err
		}
	}
}

func (in *Input) unzip() error {
	file, err := in.Section(in.Path, zipMagic)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if !member.Mode().IsRegular() {
			continue
		}
		content, err := member.Open()
		if err == nil {
			err = errors.Join(in.addMember(strings.ReplaceAll(member.Name, `\`, "/"), content), content.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addMember keeps a file of an archive, and lists it in the folders above it.
func (in *Input) addMember(name string, content io.Reader) error {
	path := filepath.Join(in.Path, filepath.Clean("/"+name)) // which cannot lead out of the archive
	listed := in.copies[path] != nil || in.folders[path] != nil
	for child := path; !listed && child != in.Path; child = filepath.Dir(child) {
		parent := filepath.Dir(child)
		listed = in.folders[parent] != nil
		in.folders[parent] = append(in.folders[parent], child)
	}
	return in.copyToStore(path, content)
}
