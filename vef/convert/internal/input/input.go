// Package input gives the readers the files of a trace, whether they lie in a
// folder, in a tar or zip archive or come through a pipe, and whether or not
// each is compressed. It also carries a conversion's progress and warnings.
//
// What cannot be read twice or at any offset is first copied into one temporary
// file. An archive's members have paths below the archive's own.
//
// input.go lists and opens files, copy.go copies streams and unpacks archives, text.go reads lines and the Head by
// which a format is detected, and series.go finds the numbered files of a run.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/vefkit/vefkit/vef/internal/spool"
	"github.com/vefkit/vefkit/vef/support/parallel"
	"github.com/vefkit/vefkit/vef/support/textfile"
)

// An Input is the file, folder, archive or stream that the user named. It must be closed. Several goroutines may
// find, open and read files at once, but must not call the other methods concurrently.
type Input struct {
	// Path is the file or folder named.
	Path     string
	Warnings []string

	ctx     context.Context
	store   spool.Store
	copies  map[string]*io.SectionReader // in the store, by path
	folders map[string][]string          // of an archive: the paths in each

	mutex          sync.Mutex      // for the rest
	opened         map[string]bool // on disk
	progress       func(fraction float64)
	read, expected int64 // bytes, before decompression
}

// Open prepares the file or folder at path. If stream is not nil, it is read
// instead, and path only names it. progress is told how far the readers are.
func Open(ctx context.Context, path string, stream io.Reader, progress func(float64)) (*Input, error) {
	in := &Input{
		Path: filepath.Clean(path), ctx: ctx, progress: progress,
		copies: map[string]*io.SectionReader{}, folders: map[string][]string{}, opened: map[string]bool{},
	}
	if err := in.prepare(stream); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

func (in *Input) prepare(stream io.Reader) error {
	if stream == nil {
		info, err := os.Stat(in.Path)
		switch {
		case err != nil:
			return fmt.Errorf("cannot read the trace %s: %w", in.Path, errors.Unwrap(err))
		case info.IsDir():
			return nil
		case info.Mode().IsRegular():
			return in.unpackArchive()
		}
		return fmt.Errorf("%s is a pipe or a device: name a file or a folder", in.Path)
	}
	if err := in.copyStream(stream); err != nil {
		return err
	}
	return in.unpackArchive()
}

// Close frees the copies.
func (in *Input) Close() error { return in.store.Close() }

// Warnf notes something that the user should know.
func (in *Input) Warnf(format string, args ...any) {
	in.Warnings = append(in.Warnings, fmt.Sprintf(format, args...))
}

// WarnCount adds the warning "things: count", unless count is 0.
func (in *Input) WarnCount(count int64, things string) {
	if count > 0 {
		in.Warnf("%s: %d", things, count)
	}
}

// Use notes that a file belongs to the trace. Opening it does so too.
func (in *Input) Use(path string) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.copies[path] == nil {
		in.opened[path] = true
	}
}

// Files lists the trace's files on disk.
func (in *Input) Files() []string { return slices.Sorted(maps.Keys(in.opened)) }

// IsFolder reports whether path is a folder or an archive.
func (in *Input) IsFolder(path string) bool {
	if in.folders[path] != nil || in.copies[path] != nil {
		return in.folders[path] != nil
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// List returns the paths in a folder, sorted, without the hidden ones.
func (in *Input) List(folder string) (files, folders []string, err error) {
	paths := in.folders[folder]
	if paths == nil && in.copies[in.Path] != nil && in.folders[in.Path] == nil {
		return []string{in.Path}, nil, nil // a stream has no neighbours
	}
	if paths == nil {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, nil, err
		}
		for _, e := range entries {
			paths = append(paths, filepath.Join(folder, e.Name()))
		}
	}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		switch name := filepath.Base(path); {
		case path != in.Path && (strings.HasPrefix(name, ".") || name == "__MACOSX"):
		case in.size(path) >= 0:
			files = append(files, path)
		case in.IsFolder(path):
			folders = append(folders, path)
		}
	}
	return files, folders, nil
}

// size returns -1 for anything but a file.
func (in *Input) size(path string) int64 {
	if c := in.copies[path]; c != nil {
		return c.Size()
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return -1
}

var suffixes = []string{".gz", ".zst", ".bz2", ".xz"}

// BaseName returns a file's name without its folder and the suffix of its compression.
func BaseName(path string) string {
	name := filepath.Base(path)
	if suffix := filepath.Ext(name); slices.Contains(suffixes, strings.ToLower(suffix)) {
		return strings.TrimSuffix(name, suffix)
	}
	return name
}

// Find returns the path of a file that another one names, which may since have
// been compressed, or "" if there is none.
func (in *Input) Find(path string) string {
	for _, suffix := range append([]string{""}, suffixes...) {
		if path := filepath.Clean(path + suffix); in.size(path) >= 0 {
			return path
		}
	}
	return ""
}

// Expect restarts the measure of progress: the given files are about to be read, each the given number of times.
func (in *Input) Expect(paths []string, passes int64) {
	in.read, in.expected = 0, 0
	for _, path := range paths {
		in.expected += in.size(path) * passes
	}
}

// Interrupted returns the error of a conversion that should stop. Reading checks it too.
func (in *Input) Interrupted() error { return in.ctx.Err() }

// Workers returns how many goroutines [Input.EachRank] uses at most. They are few, since each has files open.
func Workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// EachRank calls read for every rank, in parallel on workers that are numbered from 0, until the conversion is
// interrupted. It returns the error of the lowest rank that fails.
func (in *Input) EachRank(ranks int, read func(worker, rank int) error) error {
	return parallel.DoOnWorkers(in.ctx, ranks, Workers(), read)
}

// advance counts bytes read, reports the progress, and returns the context's error if the conversion is interrupted.
func (in *Input) advance(bytes int) error {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.read += int64(bytes)
	if in.read < in.expected {
		in.progress(float64(in.read) / float64(in.expected))
	}
	return in.ctx.Err()
}

// A File is a file's content, decompressed.
type File struct {
	plain      io.Reader
	close      func() error
	path       string
	compressed bool
}

// Open starts to read a file.
func (in *Input) Open(path string) (*File, error) {
	in.Use(path)
	return in.open(path)
}

func (in *Input) open(path string) (*File, error) {
	f := &File{path: path, close: func() error { return nil }}
	var raw io.Reader
	if c := in.copies[path]; c != nil {
		raw = io.NewSectionReader(c, 0, c.Size())
	} else {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		raw, f.close = file, file.Close
	}
	var err error
	f.plain, f.compressed, err = textfile.Decompress(metered{in, raw})
	if err != nil {
		return nil, errors.Join(f.explain(err), f.Close())
	}
	return f, nil
}

func (f *File) Read(p []byte) (int, error) {
	n, err := f.plain.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = f.explain(err)
	}
	return n, err
}

// Close ends the reading.
func (f *File) Close() error { return f.close() }

// explain turns an error of decompression into one that names the file and the remedy. Errors of the system and of
// cancellation are returned unchanged.
func (f *File) explain(err error) error {
	if _, ofSystem := errors.AsType[*fs.PathError](err); ofSystem || errors.Is(err, context.Canceled) {
		return err
	} else if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	// The cause is not wrapped, or a reader could take it for the end of the file.
	return fmt.Errorf("%s cannot be unpacked (%s): if it is cut short or damaged, copy it again", f.path, err.Error())
}

type metered struct {
	in *Input
	io.Reader
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if stop := m.in.advance(n); stop != nil {
		return 0, stop
	}
	return n, err
}
