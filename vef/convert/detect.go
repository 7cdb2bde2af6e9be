package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/flows"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/otf2"
)

// candidates returns the formats to try: the one with the given name or alias, or all of them if name is "". VEF is
// among them only if the input is to be cut.
func candidates(name string, cuts bool) ([]format, error) {
	known := formats
	if cuts {
		known = append(slices.Clone(formats), vefFormat)
	}
	if name == "" {
		return known, nil
	}
	for i, f := range known {
		if slices.Contains(strings.Fields(f.name+" "+f.aliases), strings.ToLower(name)) {
			return known[i : i+1], nil
		}
	}
	return nil, fmt.Errorf("there is no format %q: the formats are %s", name, strings.Join(Formats(), ", "))
}

// withColumns narrows the formats to those that --columns applies to. Any text may then be a table.
func withColumns(among []format) []format {
	among = slices.Clone(among)
	if len(among) > 1 {
		among = slices.DeleteFunc(among, func(f format) bool { return !f.takes("columns") })
	}
	if last := &among[len(among)-1]; last.name == "csv" {
		last.claims = by(func(head *input.Head) bool { return head.Named || flows.TableStart(head) != nil })
	}
	return among
}

// explain returns the error of a flow list's reader, unless the file is plainly something else. That happens when
// --format or --columns has kept it from being examined.
func explain(in *input.Input, path string, f *format, err error) error {
	head, headErr := in.Head(path)
	if headErr != nil || !f.isList() {
		return err
	}
	isList := func(f format) bool { return f.isList() && f.claims(in, head) }
	if kind := otherKind(head); kind != "" && !slices.ContainsFunc(formats, isList) {
		return fmt.Errorf("%s %s", path, kind)
	}
	return err
}

// detect returns which of the formats in among the input has, and the files that are in that format. If the input is
// one file and there is only one candidate, the file is not examined, so that the reader can say what is wrong with
// it.
func detect(in *input.Input, among []format) (f *format, files []string, err error) {
	if anchor := otf2.FindAnchor(in, in.Path); anchor != "" {
		f, files, _ = claim(in, []string{anchor}, among)
		if f != nil {
			return f, files, nil
		}
	}
	if in.IsFolder(in.Path) {
		return detectInFolder(in, in.Path, among)
	}
	files = []string{in.Path}
	if len(among) == 1 {
		return &among[0], files, nil
	}
	f, _, err = claim(in, files, among)
	if f != nil || err != nil {
		return f, files, err
	}
	if err := unknownError(in, in.Path); err != nil {
		return nil, nil, err
	}
	return nil, nil, fmt.Errorf("%s is in none of the formats that can be read (%s): "+
		"give the trace's folder, or its format with --format to see what is wrong",
		in.Path, strings.Join(Formats(), ", "))
}

// detectInFolder looks for a trace in folder. While it finds none and there is exactly one subfolder, as in most
// archives, it descends.
func detectInFolder(in *input.Input, folder string, among []format) (*format, []string, error) {
	const deepest = 16 // ends a loop of symbolic links
	for range deepest {
		files, folders, err := in.List(folder)
		if err != nil {
			return nil, nil, err
		}
		f, claimed, err := claim(in, files, among)
		switch {
		case err != nil:
			return nil, nil, err
		case f != nil && f.single && len(claimed) > 1:
			return nil, nil, fmt.Errorf("%s holds %d traces, such as %s and %s: name one",
				folder, len(claimed), claimed[0], claimed[1])
		case f != nil:
			return f, claimed, nil
		case len(folders) > 1:
			return nil, nil, fmt.Errorf("%s holds no trace, but %d folders, such as %s: name the one with the trace",
				folder, len(folders), folders[0])
		}
		if len(folders) == 0 && len(files) == 1 {
			if err := unknownError(in, files[0]); err != nil {
				return nil, nil, err
			}
		}
		if len(folders) == 0 {
			break
		}
		folder = folders[0]
	}
	var names []string
	for _, f := range among {
		names = append(names, f.name)
	}
	return nil, nil, fmt.Errorf("%s holds files in none of the formats that were tried (%s): "+
		"name the folder or a file of a trace", in.Path, strings.Join(names, ", "))
}

// claim returns the earliest format in among that claims any of the files, and the files that it claims. f is nil if
// none does. An unreadable file is an error only in that case. Otherwise it is a warning, since the format's reader
// notices if one of its own files is missing.
func claim(in *input.Input, files []string, among []format) (f *format, claimed []string, unreadable error) {
	for _, path := range files {
		head, err := in.Head(path)
		unreadable = cmp.Or(unreadable, err)
		if in.Interrupted() != nil {
			return nil, nil, in.Interrupted()
		} else if err != nil {
			continue
		}
		if i := slices.IndexFunc(among, func(f format) bool { return f.claims(in, head) }); i >= 0 {
			if f != &among[i] {
				f, claimed, among = &among[i], nil, among[:i+1]
			}
			claimed = append(claimed, path)
		}
	}
	if f == nil {
		return nil, nil, unreadable
	}
	if unreadable != nil {
		in.Warnf("%v", unreadable)
	}
	return f, claimed, nil
}
