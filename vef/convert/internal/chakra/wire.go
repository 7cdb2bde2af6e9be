package chakra

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// The fields of Chakra's messages that are read. A file is a GlobalMetadata and then Nodes, each after its length.
const (
	metadataVersion, metadataAttribute = 1, 2

	nodeID, nodeName, nodeType, nodeDataDeps, nodeDuration, nodeInputs, nodeAttribute = 1, 2, 3, 5, 7, 8, 10

	inputsValues = 1

	attributeName, attributeDouble, attributeFloat, attributeInt32 = 1, 3, 5, 7
	attributeSint32, attributeSint64, attributeSfixed32            = 15, 17, 23
	attributeBool, attributeBools, attributeString                 = 27, 28, 29
)

var errDamaged = errors.New("this is no message of Chakra: if the file is cut short or damaged, copy it again")

// A field is one of a message. It has bytes if it is length-delimited, and otherwise a number.
type field struct {
	number protowire.Number
	kind   protowire.Type
	value  uint64
	bytes  []byte
}

// eachField visits the fields of a message.
func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		var f field
		var n int
		f.number, f.kind, n = protowire.ConsumeTag(message)
		if n < 0 {
			return errDamaged
		}
		message = message[n:]
		switch f.kind {
		case protowire.VarintType:
			f.value, n = protowire.ConsumeVarint(message)
		case protowire.Fixed64Type:
			f.value, n = protowire.ConsumeFixed64(message)
		case protowire.Fixed32Type:
			var value uint32
			value, n = protowire.ConsumeFixed32(message)
			f.value = uint64(value)
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(message)
		default:
			n = -1
		}
		if n < 0 {
			return errDamaged
		}
		if err := visit(f); err != nil {
			return err
		}
		message = message[n:]
	}
	return nil
}

// appendVarints appends the values of a repeated field, which may be packed or not.
func (f field) appendVarints(list []uint64) ([]uint64, error) {
	if f.kind != protowire.BytesType {
		return append(list, f.value), nil
	}
	for packed := f.bytes; len(packed) > 0; {
		value, n := protowire.ConsumeVarint(packed)
		if n < 0 {
			return nil, errDamaged
		}
		list, packed = append(list, value), packed[n:]
	}
	return list, nil
}

// An attribute is a named value. Writers disagree on the types, so all numbers are one here. A float64 is exact for
// any size, rank or tag, and holds any count of operations.
type attribute struct {
	name   []byte
	number float64
	text   []byte
	isText bool
	bools  []uint64
}

func parseAttribute(message []byte) (a attribute, err error) {
	err = eachField(message, func(f field) (err error) {
		switch {
		case f.number == attributeName:
			a.name = f.bytes
		case f.number == attributeString:
			a.text, a.isText = f.bytes, true
		case f.number == attributeBools:
			return eachField(f.bytes, func(f field) (err error) {
				a.bools, err = f.appendVarints(a.bools)
				return err
			})
		case f.number == attributeDouble:
			a.number = math.Float64frombits(f.value)
		case f.number == attributeFloat:
			a.number = float64(math.Float32frombits(uint32(f.value)))
		case f.number == attributeSint32, f.number == attributeSint64:
			a.number = float64(protowire.DecodeZigZag(f.value))
		case f.number == attributeInt32, f.number == attributeSfixed32:
			a.number = float64(int32(f.value))
		case f.number > attributeInt32 && f.number <= attributeBool && f.kind != protowire.BytesType:
			a.number = float64(int64(f.value))
		}
		return nil
	})
	return a, err
}

// A messageReader splits a file into its messages.
type messageReader struct {
	file    *bufio.Reader
	message bytes.Buffer
}

// next returns a message that is valid until the next call, or io.EOF after the last.
func (r *messageReader) next() ([]byte, error) {
	const maxMessage = 1 << 28 // bytes; the metadata can hold a whole input file of the generator
	prefix, err := r.file.Peek(binary.MaxVarintLen64)
	if len(prefix) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	length, n := protowire.ConsumeVarint(prefix)
	if n < 0 || length > maxMessage {
		return nil, errDamaged
	}
	r.message.Reset()
	_, err = io.CopyN(&r.message, r.file, int64(n)+int64(length))
	if errors.Is(err, io.EOF) {
		return nil, errDamaged
	} else if err != nil {
		return nil, err
	}
	return r.message.Bytes()[n:], nil
}

// parseMetadata checks a file's first message, and returns the schema that it names, or "".
func parseMetadata(message []byte) (schema string, err error) {
	err = eachField(message, func(f field) error {
		if f.kind != protowire.BytesType || f.number != metadataVersion && f.number != metadataAttribute {
			return errDamaged
		} else if f.number == metadataVersion {
			return nil
		}
		a, err := parseAttribute(f.bytes)
		if string(a.name) == "schema" {
			schema = string(a.text)
		}
		return err
	})
	return schema, err
}

// IsTrace reports whether a file is a rank's. The format has no magic number, so this tries its first two messages.
// Where those are longer than the head, the name must do.
func IsTrace(head *input.Head) bool {
	messages := messageReader{file: bufio.NewReader(strings.NewReader(head.Bytes))}
	hasName := strings.HasSuffix(input.BaseName(head.Path), ".et")
	metadata, err := messages.next()
	if err != nil {
		return hasName && !head.Whole
	}
	if _, err := parseMetadata(metadata); err != nil {
		return false
	}
	node, err := messages.next()
	if err != nil {
		return hasName
	}
	hasType := false
	err = eachField(node, func(f field) error {
		hasType = hasType || f.number == nodeType && f.kind == protowire.VarintType
		return nil
	})
	return err == nil && (hasType || hasName)
}
