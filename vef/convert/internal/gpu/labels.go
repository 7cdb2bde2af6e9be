package gpu

import (
	"cmp"
	"strings"

	"github.com/vefkit/vefkit/vef"
)

// A labeller joins calls that follow each other with the same label into a range of ids. A range of messages also
// covers the markers between them, on which a label has no effect.
type labeller struct {
	ranges []vef.LabelRange
}

// add labels a call, whose id must be above those of the earlier ones.
func (l *labeller) add(id int64, op *Op) {
	const maxName = 256 // bytes, in VEF
	name := cmp.Or(op.Group.Description, op.Name())
	name = strings.ToValidUTF8(name[:min(len(name), maxName)], "")
	label := vef.Label{Component: name, Class: -1, Adapter: -1, Group: int64(op.Step)}
	if last := len(l.ranges) - 1; last >= 0 && l.ranges[last].Label == label {
		l.ranges[last].Last = id
	} else {
		l.ranges = append(l.ranges,
			vef.LabelRange{Collective: op.Kind == Collective, First: id, Last: id, Label: label})
	}
}

func (l *labeller) write(out *vef.Writer) (err error) {
	for _, r := range l.ranges {
		err = cmp.Or(err, out.AddLabels(r))
	}
	return err
}
