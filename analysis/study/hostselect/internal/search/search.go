// Package search looks for the hosts on which a job takes least time, by including and excluding them.
// It is our interpretation of Duselis, Cauich, Wang and Scherson (IEEE Cluster 2009). An estimate only
// decides what to try next; replays decide what is kept.
package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A Problem is a job and the hosts that it may have, which together hold it.
type Problem struct {
	Hosts  []Host
	Tasks  int  // 0 if the job has one for each slot
	Packed bool // or else its tasks are dealt round
	// Near and Far are the latencies between hosts of one switch, and of two, without a library's costs.
	Near, Far float64
	// Tolerance is the fraction by which a move must lower the time.
	Tolerance  float64
	MaxReplays int
	// Profiles describes the job at each of some sizes, with nil where it cannot have that.
	Profiles func(tasks []int) ([]*Profile, error)
	// Replay returns its time on each of some sets, or +Inf where it does not finish.
	Replay func([]Set) ([]float64, error)
}

// All returns the set of all hosts.
func (p *Problem) All() Set {
	all := make(Set, len(p.Hosts))
	for i := range all {
		all[i] = i
	}
	return all
}

// A Step is one replay.
type Step struct {
	Move           string // how its set came from the best one before
	Set            Set
	Estimate, Time float64
	Kept           bool // it was the best so far

	bound float64
}

// The moves.
const (
	start   = "estimate"
	MoveAll = "all" // every search has it, if the job can run so
	include = "include"
	exclude = "exclude"
	swap    = "swap"
)

// A round replays so many sets at once, whatever the cores, so that the steps do not depend on those.
// The search ends after leastPatience rounds without a gain, or up to mostPatience while there is hope.
const (
	roundSets                   = 3
	leastPatience, mostPatience = 2, 5
)

// fewHosts have so few sets that each can be estimated.
const fewHosts = 10

type search struct {
	*Problem
	profiles    map[int]*Profile
	rankedHosts []int            // of the hosts, from the best
	known       map[string]*Step // by signature
	candidates  []*Step          // that have not been replayed
	steps       []*Step
	best        *Step
}

// Run returns the steps, of which the last that was kept is the best. It returns none if the job can have none of the sizes.
func (p *Problem) Run() ([]*Step, error) {
	s := &search{Problem: p, profiles: map[int]*Profile{}, known: map[string]*Step{}}
	if err := s.begin(); err != nil || s.best == nil {
		return s.steps, err
	}
	for fruitless := 0; fruitless < mostPatience && len(s.steps) < p.MaxReplays; {
		if fruitless == 0 {
			if err := s.addCandidates(s.neighbours()); err != nil {
				return nil, err
			}
		}
		before, round := s.best, s.choose(fruitless == 0)
		if len(round) == 0 || fruitless >= leastPatience && !s.mayImprove(round[0]) {
			break
		}
		if err := s.replay(round); err != nil {
			return nil, err
		}
		fruitless++
		if s.best != before {
			fruitless = 0
		}
	}
	return s.steps, nil
}

// begin estimates each ranking's first hosts, and replays the best of those sets and all hosts.
func (s *search) begin() error {
	sizes := []int{s.TasksOn(s.All())}
	for _, n := range slices.Backward(counts(len(s.Hosts))) { // for a job that cannot have them all
		sizes = append(sizes, s.TasksOn(s.All()[:n]))
	}
	var of *Profile
	for i := 0; of == nil; i++ {
		if i == len(sizes) {
			return nil
		}
		if err := s.profile(sizes[i : i+1]); err != nil {
			return err
		}
		of = s.profiles[sizes[i]]
	}
	by := s.rankings(of)
	s.rankedHosts = s.ranked(by...)
	sets := []Set{s.All()}
	for _, first := range by {
		order := s.ranked(first, by[0])
		for _, n := range append(counts(len(order)), s.boundaries(order)...) {
			sets = append(sets, s.fill(order[:n], order))
		}
	}
	for _, h := range s.distinctKinds(s.rankedHosts) { // one host needs no network, whatever its link
		sets = append(sets, Set{h})
	}
	for mask := 1; len(s.Hosts) <= fewHosts && mask < 1<<len(s.Hosts); mask++ {
		sets = append(sets, slices.DeleteFunc(s.All(), func(h int) bool { return mask>>h&1 == 0 }))
	}
	if err := s.addCandidates(sets); err != nil || len(s.candidates) == 0 {
		return err
	}
	round := []*Step{slices.MinFunc(s.candidates, byEstimate)}
	round[0].Move = start
	if everything := s.known[s.signature(s.used(s.All()))]; everything != nil {
		everything.Move = MoveAll
		if everything != round[0] {
			round = append(round, everything)
		}
	}
	return s.replay(round)
}

// mayImprove reports whether a set would gain if its estimate were too high by the most so far, and once more by their spread.
func (s *search) mayImprove(step *Step) bool {
	least, most := math.Inf(1), 0.0 // of the time over the estimate
	for _, done := range s.steps {
		if !math.IsInf(done.Time, 1) {
			least, most = min(least, done.Time/done.Estimate), max(most, done.Time/done.Estimate)
		}
	}
	return most == 0 || step.Estimate*least*least/most < s.best.Time*(1-s.Tolerance)
}

// counts returns each number of hosts up to 8, and then ever fewer up to all.
func counts(hosts int) (some []int) {
	for n := 1; n < hosts; n = max(n+1, n*5/4) {
		some = append(some, n)
	}
	return append(some, hosts)
}

// boundaries returns the first few numbers of hosts after which, in this order, another kind begins.
func (s *search) boundaries(order []int) (some []int) {
	for n := 1; n < len(order) && len(some) < breadth; n++ {
		if a, b := s.Hosts[order[n-1]], s.Hosts[order[n]]; a.Speed != b.Speed || a.Rate != b.Rate {
			some = append(some, n)
		}
	}
	return some
}

func byEstimate(a, b *Step) int {
	return cmp.Or(cmp.Compare(a.Estimate, b.Estimate), len(a.Set)-len(b.Set))
}

func (s *search) profile(sizes []int) error {
	sizes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(sizes))), func(n int) bool { _, known := s.profiles[n]; return known })
	profiles, err := s.Profiles(sizes)
	for i := range profiles {
		s.profiles[sizes[i]] = profiles[i]
	}
	return err
}

// addCandidates adds to the pool those sets that hold the job and are new.
func (s *search) addCandidates(sets []Set) error {
	sets = slices.DeleteFunc(sets, func(set Set) bool { return len(set) == 0 || s.slots(set) < s.Tasks })
	var sizes []int
	for _, set := range sets {
		sizes = append(sizes, s.TasksOn(set))
	}
	if err := s.profile(sizes); err != nil {
		return err
	}
	for i, set := range sets {
		step := &Step{Set: s.used(set)}
		if signature := s.signature(step.Set); s.known[signature] == nil && s.profiles[sizes[i]] != nil {
			step.Estimate, step.bound = s.estimate(step.Set, s.profiles[sizes[i]])
			s.candidates, s.known[signature] = append(s.candidates, step), step
		}
	}
	return nil
}

// used leaves out the hosts that would get no task.
func (s *search) used(set Set) Set {
	on := s.place(set)
	if first := slices.IndexFunc(on, func(tasks []int) bool { return len(tasks) == 0 }); first >= 0 {
		return set[:first]
	}
	return set
}

// signature is the same for sets that differ only in hosts that stand for each other.
func (s *search) signature(set Set) string {
	var text []byte
	for _, h := range set {
		text = fmt.Append(text, s.Hosts[h])
	}
	return string(text)
}

// choose returns the most promising sets that could gain. A mixed round has one of each move, if it can.
func (s *search) choose(mixed bool) (round []*Step) {
	s.candidates = slices.DeleteFunc(s.candidates, func(step *Step) bool { return step.bound >= s.best.Time*(1-s.Tolerance) })
	slices.SortStableFunc(s.candidates, byEstimate)
	most := min(roundSets, s.MaxReplays-len(s.steps))
	for _, step := range s.candidates {
		step.Move = move(s.best.Set, step.Set)
		if mixed && len(round) < most && !slices.ContainsFunc(round, func(other *Step) bool { return other.Move == step.Move }) {
			round = append(round, step)
		}
	}
	for _, step := range s.candidates {
		if len(round) < most && !slices.Contains(round, step) {
			round = append(round, step)
		}
	}
	return round
}

func move(from, to Set) string {
	switch {
	case len(to) > len(from):
		return include
	case len(to) < len(from):
		return exclude
	}
	return swap
}

// replay keeps the best of a round, if that gains enough. All hosts are kept for any gain, so that the choice is never worse.
func (s *search) replay(round []*Step) error {
	var sets []Set
	for _, step := range round {
		sets = append(sets, step.Set)
	}
	times, err := s.Replay(sets)
	if err != nil {
		return err
	}
	for i, step := range round {
		step.Time = times[i]
	}
	s.steps, s.candidates = append(s.steps, round...), slices.DeleteFunc(s.candidates, func(step *Step) bool { return slices.Contains(round, step) })
	winner := slices.MinFunc(round, func(a, b *Step) int { return cmp.Compare(a.Time, b.Time) })
	if s.best == nil || winner.Time < s.best.Time*(1-s.Tolerance) {
		s.best, winner.Kept = winner, !math.IsInf(winner.Time, 1)
	}
	return nil
}
