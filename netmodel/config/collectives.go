package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Collectives holds the user's choice of algorithm for each operation. A field is empty to leave the choice to
// the job's library. Otherwise it is a name, or a list such as "recursive-doubling:8KiB,rabenseifner:1MiB,ring",
// in which each name holds below its size. The last name of a list has no size, and may be auto.
type Collectives struct {
	Broadcast, Reduce, Allreduce, Gather, Scatter, Allgather, Barrier, Alltoall, ReduceScatter, Alltoallv string
}

// A Threshold is one item of a list in [Collectives]: an algorithm, and the size below which it is used.
type Threshold struct {
	Algorithm string    // "" for the library's choice
	Below     unit.Size // 0 in the last item, which holds for all larger sizes
}

// UseSwitches reports whether any key names the algorithm in which the switches reduce.
func (c *Collectives) UseSwitches() bool {
	return strings.Contains(c.Allreduce+","+c.Barrier, "in-network")
}

// Thresholds returns the list for an operation, which is named as in its key, such as "reduce_scatter". The list is
// empty for auto.
func (c Collectives) Thresholds(operation string) ([]Threshold, error) {
	for _, s := range c.algorithmSettings() {
		if s.operation != operation {
			continue
		}
		list, err := s.parse(*s.field)
		if err != nil {
			return nil, fmt.Errorf("%s is %.200q, but %w", s.key(), *s.field, err)
		}
		return list, nil
	}
	return nil, fmt.Errorf("there is no collective operation %q", operation)
}

func (c *Collectives) algorithmSettings() []algorithmSetting {
	of := func(operation string, field *string, names ...string) algorithmSetting {
		return algorithmSetting{operation, field, names}
	}
	return []algorithmSetting{
		of("broadcast", &c.Broadcast, "linear", "binomial", "k-nomial", "binary-tree", "split-binary-tree", "chain",
			"pipeline", "ring", "scatter-allgather", "two-level"),
		of("reduce", &c.Reduce, "linear", "binomial", "binary-tree", "in-order-binary-tree", "chain", "pipeline",
			"rabenseifner", "two-level"),
		of("allreduce", &c.Allreduce, "linear", "binomial", "recursive-doubling", "ring", "segmented-ring",
			"rabenseifner", "non-overlapping", "two-level", "in-network"),
		of("gather", &c.Gather, "linear", "synchronous-linear", "binomial"),
		of("scatter", &c.Scatter, "linear", "nonblocking-linear", "binomial"),
		of("allgather", &c.Allgather, "linear", "recursive-doubling", "ring", "bruck", "neighbour-exchange",
			"gather-broadcast", "two-level"),
		of("barrier", &c.Barrier, "linear", "binomial", "recursive-doubling", "dissemination", "two-level",
			"in-network"),
		of("alltoall", &c.Alltoall, "linear", "windowed-linear", "pairwise", "bruck"),
		of("reduce_scatter", &c.ReduceScatter, "linear", "pairwise", "ring", "recursive-halving", "butterfly",
			"non-overlapping"),
		of("alltoallv", &c.Alltoallv, "linear", "windowed-linear", "pairwise"),
	}
}

func (c *Collectives) settings() (list []setting) {
	for _, s := range c.algorithmSettings() {
		list = append(list, s)
	}
	return list
}

// An algorithmSetting is the [setting] of one collective operation.
type algorithmSetting struct {
	operation  string
	field      *string
	algorithms []string
}

func (s algorithmSetting) key() string          { return "collectives." + s.operation }
func (s algorithmSetting) topologies() []string { return nil }
func (s algorithmSetting) isUnset() bool        { return *s.field == "" }
func (s algorithmSetting) names() []string      { return append(slices.Clone(s.algorithms), "auto") }

func (s algorithmSetting) value() any {
	if s.isUnset() {
		return "auto"
	}
	return *s.field
}

func (s algorithmSetting) check() error {
	_, err := s.parse(*s.field)
	return err
}

// set stores the list in its canonical spelling, so that equal lists compare and save alike.
func (s algorithmSetting) set(text string) error {
	if text == "" {
		return s.unknownName()
	}
	list, err := s.parse(text)
	if err != nil {
		return err
	}
	items := make([]string, len(list))
	for i, t := range list {
		items[i] = t.Algorithm
		if t.Algorithm == "" {
			items[i] = "auto"
		}
		if t.Below > 0 {
			items[i] += ":" + t.Below.String()
		}
	}
	*s.field = strings.Join(items, ",")
	return nil
}

func (s algorithmSetting) unknownName() error {
	return fmt.Errorf("must be one of %s, or auto", strings.Join(s.algorithms, ", "))
}

// parse reads a name or a list. It returns no items for auto.
func (s algorithmSetting) parse(text string) (list []Threshold, err error) {
	if text == "" {
		return nil, nil
	}
	items := strings.Split(strings.Trim(text, "[]"), ",")
	if len(items) > 1 && s.operation == "barrier" {
		return nil, errors.New("a barrier has no size to choose by: give one name")
	}
	var previous unit.Size
	for i, item := range items {
		item = strings.Trim(item, " \t\"'")
		t, err := s.parseItem(item)
		switch isLast := i == len(items)-1; {
		case err != nil && len(items) == 1:
			return nil, err
		case err != nil:
			return nil, fmt.Errorf("in item %d, %w", i+1, err)
		case isLast && t.Below > 0:
			return nil, fmt.Errorf("nothing is named for %v and more: end the list with a name alone, or auto", t.Below)
		case !isLast && t.Below == 0:
			return nil, fmt.Errorf("item %d needs the size below which it holds, as in %s:8KiB", i+1, item)
		case !isLast && t.Below <= previous:
			return nil, fmt.Errorf("%v follows %v: put the sizes in rising order", t.Below, previous)
		}
		list, previous = append(list, t), t.Below
	}
	if len(list) == 1 && list[0].Algorithm == "" {
		return nil, nil
	}
	return list, nil
}

// parseItem reads NAME or NAME:SIZE.
func (s algorithmSetting) parseItem(item string) (t Threshold, err error) {
	name, size, hasSize := strings.Cut(item, ":")
	name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	switch {
	case slices.Contains(s.algorithms, name):
		t.Algorithm = name
	case name != "auto":
		return t, fmt.Errorf("the name %w", s.unknownName())
	}
	if !hasSize {
		return t, nil
	}
	t.Below, err = unit.ParseSize(strings.TrimSpace(size))
	if err != nil {
		return t, fmt.Errorf("what follows the colon %w", err)
	}
	if t.Below <= 0 {
		return t, errors.New("no size is below that: give at least 1 B")
	}
	return t, nil
}
