package analysis

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/histogram"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Group describes all groups of one component of a job. A group is a set of messages that a trace labels as one
// query, request, coflow or step.
type Group struct {
	// Job is the job's number. After 64 components, all others share a last entry whose Job is -1.
	Job int `json:"job"`
	// Component is the name in the messages' labels, or "" if they give none.
	Component string `json:"component"`
	// Groups counts the groups that finished after the warm-up.
	Groups int64 `json:"groups"`
	// Unfinished counts the groups with a message that was issued and did not finish.
	Unfinished int64 `json:"unfinished_groups"`
	// Completion is the time from a finished group's first issue to its last finish, in picoseconds.
	Completion summary.Distribution `json:"completion_ps"`
}

type componentKey struct {
	job  int
	name string
}

// Groups have consecutive numbers, so their spans are kept in small pages. maxGroupPages pages take about 100 MB.
const (
	groupsPerPage = 8
	maxGroupPages = 600_000
)

// A pageKey identifies a page by its component's index and by its groups' number divided by groupsPerPage.
type pageKey struct {
	component int
	page      int64
}

// A groupSpan is the time from a group's first issue to its last finish. It is zero while the group has no message.
type groupSpan struct {
	first unit.Time
	last  unit.Time // the last finish plus 1, or unfinishedGroup
}

// unfinishedGroup is above every finish plus 1, so a later message cannot replace it.
const unfinishedGroup = unit.MaxTime + 2

// A partition is the set of pages that one pass over the table handles: those whose hash&mask equals ending.
type partition struct{ mask, ending uint64 }

func (p partition) has(k pageKey) bool {
	return bits.Reverse64((uint64(k.page)+uint64(k.component)<<40)*0x9e3779b97f4a7c15)&p.mask == p.ending
}

// A groupTally accumulates the groups of one [Group].
type groupTally struct {
	completion histogram.Histogram
	unfinished int64
}

// groups returns the groups' completion times by component. Any later row may still belong to a group, so all spans
// stay in memory until the table ends. Whenever there are more than maxPages pages, half of them are put off to another
// pass over the table.
func (r *subject) groups(ctx context.Context, warmup unit.Time, maxPages int) ([]Group, error) {
	var (
		components []componentKey
		number     int // the index in components of the latest message's component
		numbers    = map[componentKey]int{}
		tallies    = map[componentKey]*groupTally{}
	)
	columns := folder.Messages.Only("job", "component", "group", "issue_ps", "finish_ps")
	for parts := []partition{{}}; len(parts) > 0; parts = parts[1:] {
		current, pages := parts[0], map[pageKey]*[groupsPerPage]groupSpan{}
		err := folder.Scan(ctx, r.Run, columns, func(m *message) {
			if m.Group < 0 {
				return
			}
			component := componentKey{m.Job, m.Component}
			if components == nil || component != components[number] {
				var known bool
				number, known = numbers[component]
				if !known {
					number = len(components)
					numbers[component], components = number, append(components, component)
				}
			}
			key := pageKey{number, m.Group / groupsPerPage}
			if !current.has(key) {
				return
			}
			page := pages[key]
			if page == nil {
				page = new([groupsPerPage]groupSpan)
				pages[key] = page
			}
			page[m.Group%groupsPerPage].add(m)
			if len(pages) > maxPages {
				current.mask = current.mask<<1 | 1
				parts = append(parts, partition{current.mask, current.ending | (current.mask+1)>>1})
				maps.DeleteFunc(pages, func(k pageKey, _ *[groupsPerPage]groupSpan) bool { return !current.has(k) })
			}
		})
		if err != nil {
			return nil, err
		}
		// Map order must not decide how the sum behind the mean is rounded.
		inOrder := func(a, b pageKey) int { return cmp.Or(a.component-b.component, cmp.Compare(a.page, b.page)) }
		for _, key := range slices.SortedFunc(maps.Keys(pages), inOrder) {
			component := components[key.component]
			if key.component >= maxSlices {
				component = componentKey{-1, allOthers}
			}
			if tallies[component] == nil {
				tallies[component] = new(groupTally)
			}
			tallies[component].add(pages[key], warmup)
		}
	}
	groups := []Group{}
	for key, t := range tallies {
		groups = append(groups, Group{
			Job: key.job, Component: key.name, Groups: t.completion.Count(), Unfinished: t.unfinished,
			Completion: folder.Describe(&t.completion),
		})
	}
	slices.SortFunc(groups, func(a, b Group) int {
		// As a uint, job -1 sorts last.
		return cmp.Or(cmp.Compare(uint(a.Job), uint(b.Job)), cmp.Compare(a.Component, b.Component))
	})
	return groups, nil
}

func (s *groupSpan) add(m *message) {
	if s.last == 0 || m.Issue < s.first {
		s.first = m.Issue
	}
	s.last = max(s.last, m.Finish+1)
	if m.Finish < m.Issue {
		s.last = unfinishedGroup
	}
}

func (t *groupTally) add(page *[groupsPerPage]groupSpan, warmup unit.Time) {
	for _, s := range page {
		if s.last == unfinishedGroup {
			t.unfinished++
		} else if s.last > warmup {
			t.completion.Add(float64(s.last - 1 - s.first))
		}
	}
}
