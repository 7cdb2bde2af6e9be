package pytorch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/support/textfile"
)

// A document is a JSON object that is read as a stream, since one of its arrays can be larger than the memory.
type document struct {
	// array is the key of that array, and element decodes its next element, which has the given number from 1.
	array   string
	element func(d *json.Decoder, number int) error
	// fields holds where to decode the other keys that matter.
	fields map[string]any
}

// A source remembers the failure of a file, to tell it from a fault in the JSON.
type source struct {
	io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

func (doc *document) read(in *input.Input, path string) error {
	file, err := in.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text := &source{Reader: textfile.Text(file)}
	d := json.NewDecoder(text)
	place, err := doc.decode(d)
	switch wrongType, isWrongType := errors.AsType[*json.UnmarshalTypeError](err); {
	case err == nil || text.err != nil:
		return text.err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s ends in the middle of its JSON: let the profiler finish writing it, or copy it again",
			path)
	case isWrongType:
		err = fmt.Errorf("%s cannot be a JSON %s", input.Quote(wrongType.Field), wrongType.Value)
	}
	return fmt.Errorf("%s, %snear byte %d: %w: give the file as PyTorch wrote it", path, place, d.InputOffset(), err)
}

// decode reads the object. With an error, place names the key or the element, and ends in a comma and a blank.
func (doc *document) decode(d *json.Decoder) (place string, err error) {
	if err := expect(d, '{'); err != nil {
		return "", err
	}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return "", err
		}
		key, _ := token.(string) // the decoder lets no other token be a key
		switch {
		case key == doc.array:
			err = expect(d, '[')
			for number := 1; err == nil && d.More(); number++ {
				if err := doc.element(d, number); err != nil {
					return fmt.Sprintf("entry %d of %s, ", number, key), err
				}
			}
			if err == nil {
				err = expect(d, ']')
			}
		case doc.fields[key] != nil:
			err = d.Decode(doc.fields[key])
		default:
			err = d.Decode(new(json.RawMessage))
		}
		if err != nil {
			return input.Quote(key) + ", ", err
		}
	}
	if err := expect(d, '}'); err != nil {
		return "", err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return "", errors.New("more follows the JSON object, as when files are joined")
	}
	return "", nil
}

func expect(d *json.Decoder, delimiter json.Delim) error {
	token, err := d.Token()
	if err == nil && token != delimiter {
		return fmt.Errorf("%q should stand here", delimiter.String())
	}
	return err
}
