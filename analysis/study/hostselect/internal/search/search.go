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
	Packed bool // tasks fill one host after another; otherwise they are placed round-robin
	// Near and Far are the latencies between hosts of one switch, and of two, without a library's costs.
	Near, Far float64
	// Tolerance is the fraction by which a move must lower the time.
	Tolerance  float64
	MaxReplays int
	// Profiles returns the job's profile for each number of tasks, or nil where the job cannot have that size.
	Profiles func(tasks []int) ([]*Profile, error)
	// Replay returns the job's time in picoseconds on each set, or +Inf where it does not finish.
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

// A Step is a candidate set of hosts, with its estimated time and, once it is replayed, its real time.
type Step struct {
	Move           string // how the set differs from the best set before it
	Set            Set
	Estimate, Time float64
	Kept           bool // it was the best so far

	bound float64 // a lower bound on Time, from computation alone
}

// The moves.
const (
	start   = "estimate"
	MoveAll = "all" // every search has it, if the job can run so
	include = "include"
	exclude = "exclude"
	swap    = "swap"
)

// A round replays roundSets sets, whatever the number of cores, so that the steps do not depend on the machine.
// The search ends after leastPatience rounds without a gain, or after up to mostPatience while mayImprove holds.
const (
	roundSets                   = 3
	leastPatience, mostPatience = 2, 5
)

// fewHosts is the most hosts for which the search estimates every subset.
const fewHosts = 10

// A search holds the state of one call of [Problem.Run].
type search struct {
	*Problem
	profiles    map[int]*Profile // by number of tasks; nil for a size that the job cannot have
	rankedHosts []int            // all hosts, the best first
	known       map[string]*Step // every set that has been estimated, by signature
	candidates  []*Step          // the estimated sets that have not been replayed
	steps       []*Step
	best        *Step
}

// Run searches, and returns the steps that it replayed. The last step that is Kept is the best. There are no steps if
// the job can run at none of the sizes.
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

// begin estimates the sets made of the first n hosts of each ranking. It then replays the set with the best estimate,
// and the set of all hosts.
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

// mayImprove reports whether a set could beat the best time under an optimistic reading of its estimate. The estimate
// is scaled by the lowest ratio of real to estimated time so far, and again by the lowest ratio over the highest.
func (s *search) mayImprove(step *Step) bool {
	least, most := math.Inf(1), 0.0 // of the time over the estimate
	for _, done := range s.steps {
		if !math.IsInf(done.Time, 1) {
			least, most = min(least, done.Time/done.Estimate), max(most, done.Time/done.Estimate)
		}
	}
	return most == 0 || step.Estimate*least*least/most < s.best.Time*(1-s.Tolerance)
}

// counts returns the numbers of hosts to try: each up to 8, then in steps of about a quarter, and last all hosts.
func counts(hosts int) (some []int) {
	for n := 1; n < hosts; n = max(n+1, n*5/4) {
		some = append(some, n)
	}
	return append(some, hosts)
}

// boundaries returns the first few positions in order at which the hosts' speed or rate changes.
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

// profile fetches the job's profiles for those sizes that are not yet known.
func (s *search) profile(sizes []int) error {
	sizes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(sizes))), func(n int) bool {
		_, known := s.profiles[n]
		return known
	})
	profiles, err := s.Profiles(sizes)
	for i := range profiles {
		s.profiles[sizes[i]] = profiles[i]
	}
	return err
}

// addCandidates estimates the sets that are new and have enough slots for the job, and adds them to the candidates.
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

// used returns the set without the hosts that would get no task.
func (s *search) used(set Set) Set {
	on := s.place(set)
	if first := slices.IndexFunc(on, func(tasks []int) bool { return len(tasks) == 0 }); first >= 0 {
		return set[:first]
	}
	return set
}

// signature returns a key that is the same for sets that differ only in interchangeable hosts.
func (s *search) signature(set Set) string {
	var text []byte
	for _, h := range set {
		text = fmt.Append(text, s.Hosts[h])
	}
	return string(text)
}

// choose returns the next round: the candidates with the best estimates, after dropping those whose lower bound rules
// out a gain. If mixed is set, it first takes the best candidate of each move.
func (s *search) choose(mixed bool) (round []*Step) {
	s.candidates = slices.DeleteFunc(s.candidates, func(step *Step) bool {
		return step.bound >= s.best.Time*(1-s.Tolerance)
	})
	slices.SortStableFunc(s.candidates, byEstimate)
	most := min(roundSets, s.MaxReplays-len(s.steps))
	for _, step := range s.candidates {
		step.Move = move(s.best.Set, step.Set)
		hasSameMove := func(other *Step) bool { return other.Move == step.Move }
		if mixed && len(round) < most && !slices.ContainsFunc(round, hasSameMove) {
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

// replay replays a round, and keeps its fastest set if that beats the best time by the tolerance. The first round
// includes the set of all hosts and needs no margin, so the result is never slower than using all hosts.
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
	s.steps = append(s.steps, round...)
	s.candidates = slices.DeleteFunc(s.candidates, func(step *Step) bool { return slices.Contains(round, step) })
	winner := slices.MinFunc(round, func(a, b *Step) int { return cmp.Compare(a.Time, b.Time) })
	if s.best == nil || winner.Time < s.best.Time*(1-s.Tolerance) {
		s.best, winner.Kept = winner, !math.IsInf(winner.Time, 1)
	}
	return nil
}
