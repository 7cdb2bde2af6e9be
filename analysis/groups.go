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

// A Group describes the queries, requests, coflows or steps of one component.
type Group struct {
	// Job is -1 in the entry that stands for all further components, if there are very many.
	Job        int    `json:"job"`
	Component  string `json:"component"`
	Groups     int64  `json:"groups"` // finished
	Unfinished int64  `json:"unfinished_groups"`
	// Completion is from a group's first issue to its last finish.
	Completion summary.Distribution `json:"completion_ps"`
}

type componentKey struct {
	job  int
	name string
}

// Groups are numbered in a row, so they are kept in pages. groupPages of those take about 100 MB.
const (
	groupsPerPage = 8
	maxGroupPages = 600_000
)

type pageKey struct {
	component int
	page      int64
}

// A groupSpan is zero while its group has no message.
type groupSpan struct {
	first unit.Time
	last  unit.Time // plus 1, or unfinishedSpan
}

const unfinishedGroup = unit.MaxTime + 2

// A partition is the pages whose hash ends in some bits.
type partition struct{ mask, ending uint64 }

func (p partition) has(k pageKey) bool {
	return bits.Reverse64((uint64(k.page)+uint64(k.component)<<40)*0x9e3779b97f4a7c15)&p.mask == p.ending
}

type groupTally struct {
	completion histogram.Histogram
	unfinished int64
}

// groups cannot know that a group is over before the table is. If there are too many, it
// puts half of them off for another pass.
func (r *subject) groups(ctx context.Context, warmup unit.Time, mostPages int) ([]Group, error) {
	var (
		components []componentKey
		number     int // of the last message's component
		numbers    = map[componentKey]int{}
		tallies    = map[componentKey]*groupTally{}
	)
	for parts := []partition{{}}; len(parts) > 0; parts = parts[1:] {
		current, pages := parts[0], map[pageKey]*[groupsPerPage]groupSpan{}
		err := folder.Scan(ctx, r.Run, folder.Messages.Only("job", "component", "group", "issue_ps", "finish_ps"), func(m *message) {
			if m.Group < 0 {
				return
			}
			if component, known := (componentKey{m.Job, m.Component}), false; components == nil || component != components[number] {
				number, known = numbers[component]
				if !known {
					number, numbers[component], components = len(components), len(components), append(components, component)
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
			if len(pages) > mostPages {
				current.mask = current.mask<<1 | 1
				parts = append(parts, partition{current.mask, current.ending | (current.mask+1)>>1})
				maps.DeleteFunc(pages, func(k pageKey, _ *[groupsPerPage]groupSpan) bool { return !current.has(k) })
			}
		})
		if err != nil {
			return nil, err
		}
		// The order decides how the mean is rounded.
		for _, key := range slices.SortedFunc(maps.Keys(pages), func(a, b pageKey) int { return cmp.Or(a.component-b.component, cmp.Compare(a.page, b.page)) }) {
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
		groups = append(groups, Group{key.job, key.name, t.completion.Count(), t.unfinished, folder.Describe(&t.completion)})
	}
	slices.SortFunc(groups, func(a, b Group) int {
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
