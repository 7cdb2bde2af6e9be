package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// What the text shows of a job's steps and collectives. The JSON has all.
const (
	maxKindLines   = 8
	maxKindColumns = 3
	// Of more steps than maxStepRows, the table shows the first and last stepsAtEachEnd, and the longest.
	maxStepRows, stepsAtEachEnd = 8, 2
)

// stepsText returns the lines about a job's steps and its collectives' bus bandwidth, or "" if it has neither.
func (j *Job) stepsText() (text string) {
	if len(j.Steps) > 0 {
		text = words.Labelled("steps", "%s of %s", words.Whole(len(j.Steps)), j.stepTime())
	}
	label := "bus bandwidth"
	for _, c := range j.longestKinds(maxKindLines) {
		count := float64(c.Count)
		text += words.Labelled(label, "%s for %s: %s of %s, in %s each", c.bandwidth(), j.kindName(c.CollectiveKind),
			wording.Count(c.Count, "call", "calls"), words.Size(c.Bytes/count), words.Duration(c.Time/count))
		label = ""
	}
	if more := len(j.Collectives) - maxKindLines; more > 0 {
		text += words.Labelled("", "and %s in the JSON", wording.Count(more, "shorter kind", "shorter kinds"))
	}
	if len(j.Steps) > 1 {
		label = "by step"
		for line := range strings.Lines(document.Text(document.Section{Tables: []document.Table{j.stepTable()}})) {
			text, label = text+words.Labelled(label, "%s", strings.TrimSuffix(line[2:], "\n")), ""
		}
	}
	return text
}

// stepTime returns a phrase with the time of the job's steps, of which it must have some, and the part that is exposed.
func (j *Job) stepTime() string {
	phrase := words.Duration(*j.MeanStep())
	if len(j.Steps) > 1 {
		phrase += " on average"
	}
	if exposed := j.MeanExposed(); exposed != nil {
		phrase += fmt.Sprintf(", with %s (%s) of exposed communication",
			words.SignedDuration(*exposed), words.Percent(j.MostSaved()))
	}
	return phrase
}

// StepFinding returns sentences about the job's steps and its longest kinds of collective, or "" if it has no steps.
func (j *Job) StepFinding() string {
	if len(j.Steps) == 0 {
		return ""
	}
	text := fmt.Sprintf("Job %d has %s of %s.", j.Job, wording.Count(len(j.Steps), "step", "steps"), j.stepTime())
	var kinds []string
	for _, c := range j.longestKinds(maxKindColumns) {
		kinds = append(kinds, c.bandwidth()+" for "+j.kindName(c.CollectiveKind))
	}
	if len(kinds) > 0 {
		text += " Its bus bandwidth is " + strings.Join(kinds, "; ") + "."
	}
	return text
}

// longestKinds returns at most top of the job's kinds of collective: those in which its ranks spent most time.
func (j *Job) longestKinds(top int) []Collectives {
	kinds := slices.SortedStableFunc(slices.Values(j.Collectives), func(a, b Collectives) int {
		return cmp.Compare(b.Time*float64(b.Ranks), a.Time*float64(a.Ranks))
	})
	return kinds[:min(len(kinds), top)]
}

// kindName names one of the job's kinds of collective, as in "allreduce, 4 ranks, stride 8". It has the component if
// the job has several.
func (j *Job) kindName(k CollectiveKind) string {
	name := k.Op + ", " + words.Whole(k.Ranks) + " ranks"
	switch {
	case k.Stride == 0:
		name += ", scattered"
	case k.Stride > 1:
		name += ", stride " + words.Whole(k.Stride)
	}
	if !k.UsesFabric {
		name += ", off the fabric"
	}
	isOther := func(c Collectives) bool { return c.Component != k.Component }
	if k.Component != "" && k.Component != k.Op && slices.ContainsFunc(j.Collectives, isOther) {
		name += " (" + document.Shortened(k.Component, 32) + ")"
	}
	return name
}

func (c *Collectives) bandwidth() string {
	if c.BusBandwidth == nil {
		return "unlimited"
	}
	return words.ByteRate(*c.BusBandwidth)
}

// stepTable has a row for each step that is shown, with the bus bandwidth of the job's longest kinds of collective.
func (j *Job) stepTable() document.Table {
	kinds := j.longestKinds(maxKindColumns)
	t := document.Table{Header: []string{"step", "time", "exposed"}, Labels: 1}
	for _, c := range kinds {
		t.Header = append(t.Header, j.kindName(c.CollectiveKind))
	}
	longest := slices.MaxFunc(j.Steps, func(a, b Step) int { return cmp.Compare(a.Duration, b.Duration) }).Step
	for i, s := range j.Steps {
		atEnd := i < stepsAtEachEnd || i >= len(j.Steps)-stepsAtEachEnd
		if len(j.Steps) > maxStepRows && !atEnd && s.Step != longest {
			if t.Rows[len(t.Rows)-1][0] != "..." {
				t.Add("...")
			}
			continue
		}
		row := slices.Repeat([]string{"-"}, len(t.Header))
		row[0], row[1] = words.Whole(s.Step), s.Duration.Rounded()
		if s.Exposed != nil {
			row[2] = words.SignedDuration(float64(*s.Exposed))
		}
		for _, c := range s.Collectives {
			isSame := func(kind Collectives) bool { return kind.CollectiveKind == c.CollectiveKind }
			if column := slices.IndexFunc(kinds, isSame); column >= 0 {
				row[3+column] = c.bandwidth()
			}
		}
		t.Add(row...)
	}
	return t
}
