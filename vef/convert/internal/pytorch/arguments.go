package pytorch

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// The arguments of a kernel or of a range describe a call of NCCL.
type arguments struct {
	// Profiles since 2024 have these, on the kernel and on its record_param_comms.
	Collective  scalar `json:"Collective name"`
	In          scalar `json:"In msg nelems"`
	Out         scalar `json:"Out msg nelems"`
	Type        scalar `json:"dtype"`
	Splits      scalar `json:"In split size"`
	Group       scalar `json:"Process Group Name"`
	Description scalar `json:"Process Group Description"`
	Members     scalar `json:"Process Group Ranks"`
	Size        scalar `json:"Group size"`
	First       scalar `json:"Global rank start"`
	Stride      scalar `json:"Global rank stride"`
	Source      scalar `json:"Src Rank"`
	Destination scalar `json:"Dst Rank"`
	Sequence    scalar `json:"Seq"`

	// Older ones have only these, on the annotation and with record_shapes. There is an entry for each input.
	Shapes []json.RawMessage `json:"Input Dims"`
	Types  []scalar          `json:"Input type"`
}

// operations is searched in order, since some names contain others.
var operations = []struct {
	name string
	op   gpu.Op
}{
	{"allreduce", gpu.Op{Operation: vef.Allreduce}}, {"reducescatter", gpu.Op{Operation: vef.ReduceScatter}},
	{"allgather", gpu.Op{Operation: vef.Allgather}}, {"alltoall", gpu.Op{Operation: vef.Alltoall}},
	{"broadcast", gpu.Op{Operation: vef.Broadcast}}, {"barrier", gpu.Op{Operation: vef.Barrier}},
	{"send", gpu.Op{Kind: gpu.Send}}, {"recv", gpu.Op{Kind: gpu.Receive}},
	{"reduce", gpu.Op{Operation: vef.Reduce}}, {"gather", gpu.Op{Operation: vef.Gather}},
	{"scatter", gpu.Op{Operation: vef.Scatter}},
}

// opNamed returns a call with the kind and the operation that a name such as _all_gather_base stands for.
func opNamed(name string) (op gpu.Op, ok bool) {
	name = wording.Fold(name)
	for _, known := range operations {
		if strings.Contains(name, known.name) {
			return known.op, true
		}
	}
	return op, false
}

// elementBytes is by PyTorch's name of a type and by that of C++, in lower case and without blanks.
var elementBytes = map[string]int64{
	"complexdouble": 16, "complex<double>": 16,
	"double": 8, "long": 8, "longint": 8, "longlong": 8, "int64": 8, "uint64": 8, "unsignedlong": 8,
	"longunsignedint": 8, "complexfloat": 8, "complex<float>": 8,
	"float": 4, "int": 4, "uint32": 4, "unsignedint": 4, "complexhalf": 4,
	"half": 2, "bfloat16": 2, "short": 2, "shortint": 2, "uint16": 2,
	"byte": 1, "char": 1, "signedchar": 1, "unsignedchar": 1, "bool": 1, "qint8": 1, "quint8": 1,
}

// sizeOf returns the bytes of so many elements of a type.
func sizeOf(elements int64, typeName scalar) (int64, error) {
	// A file that has been through a JSON library can have escapes for the angle brackets.
	name := wording.Fold(strings.NewReplacer("c10::", "", `\u003c`, "<", `\u003e`, ">").Replace(string(typeName)))
	size := elementBytes[name]
	if strings.HasPrefix(name, "float8") || strings.HasPrefix(name, "float4") { // the second are packed in pairs
		size = 1
	}
	switch {
	case elements < 0 || elements > gpu.MaxBytes/max(size, 1):
		return 0, fmt.Errorf("the call's number of elements is missing, negative or too large: %s", recordAgain)
	case size == 0 && elements > 0:
		return 0, fmt.Errorf("the size of the type %s is not known: replace it in the file by one of the same size, "+
			"such as Float", input.Quote(string(typeName)))
	}
	return elements * size, nil
}

const recordAgain = "record it again, with record_shapes=True"

// shapeBytes returns the size of an annotation's input tensors.
func (a *arguments) shapeBytes() (total int64, err error) {
	for i, raw := range a.Shapes[:min(len(a.Shapes), len(a.Types))] {
		var shape []int64
		elements := int64(1)
		if json.Unmarshal(raw, &shape) != nil || slices.ContainsFunc(shape, func(n int64) bool { return n < 0 }) {
			elements = -1
		}
		for _, length := range shape {
			if length > 0 && elements > gpu.MaxBytes/length {
				elements = -1
			} else if elements >= 0 {
				elements *= length
			}
		}
		bytes, err := sizeOf(elements, a.Types[i])
		if err != nil {
			return 0, err
		}
		total = min(total+bytes, gpu.MaxBytes)
	}
	return total, nil
}

// splits returns an alltoall's splits for a group of so many members, or nil if they are equal. They count rows of
// the input, and so are in proportion to the bytes. Where the list is cut, they are taken to count elements, unless
// that would make the rest far larger than those that are known. The rest is then like those.
func (a *arguments) splits(members int) (splits []int64, cut bool, err error) {
	splits, cut, ok := a.Splits.list()
	if !ok || len(splits) > 0 && slices.Max(splits) > gpu.MaxBytes {
		return nil, false, fmt.Errorf("the splits are %s, but must be a list of sizes: %s",
			input.Quote(string(a.Splits)), recordAgain)
	}
	if missing := int64(members - len(splits)); cut && missing > 0 && len(splits) > 0 {
		var known int64
		for _, split := range splits {
			known += split
		}
		// row estimates the elements of a row, taking the missing splits to be as large as the known ones.
		row := int64(1)
		if known > 0 {
			row = max(int64(float64(a.In.integer())/float64(known)*float64(len(splits))/float64(members)+0.5), 1)
		}
		rest := max(a.In.integer()/row-known, 0)
		for i := range missing {
			splits = append(splits, (rest+i)/missing)
		}
	}
	return uneven(splits), cut, nil
}

// uneven returns splits, or nil if they are all equal.
func uneven(splits []int64) []int64 {
	if len(splits) == 0 || slices.Min(splits) == slices.Max(splits) {
		return nil
	}
	return splits
}
