// Package hostfile reads the files by which MPI's launchers are told the host of each rank, or say what it was.
//
// In a hostfile each line gives the next ranks:
//
//	node1            one rank, as in a PBS nodefile or the output of srun hostname
//	node1 slots=4    Open MPI
//	node1:4          MPICH and Intel MPI
//	node1*4          Slurm's SLURM_HOSTFILE
//	node1 4          Grid Engine and LSF
//
// A name may be a Slurm host list, each of whose hosts gets that count. In a rankfile each line names its rank, and the
// lines may have any order:
//
//	rank 0=node1 slot=1:0-2    Open MPI
//	0: node1                   srun -l hostname
//	[0] node1                  mpiexec -l hostname
//	[1,0]<stdout>:node1        mpirun --tag-output hostname
//	0 node1                    a table, also with a comma, a semicolon or a colon
//
// The first line may have the columns' titles, and a # starts a comment. Cores and sockets are ignored, since the model
// gives every rank a core.
package hostfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/support/hostlist"
	"github.com/vefkit/vefkit/vef/support/textfile"
	"github.com/vefkit/vefkit/vef/support/wording"
)

const (
	maxMiB   = 256
	maxRanks = 1 << 22 // of a file, which is the most tasks that a trace has
)

// A File is the content of a hostfile or a rankfile.
type File struct {
	// Entries are in the order of the ranks, from rank 0 and without a gap.
	Entries []Entry
	// Ranks is the sum of the entries' ranks.
	Ranks int
	// IsRankfile is true if the lines name their ranks.
	IsRankfile bool
}

// An Entry puts one or more consecutive ranks on a host.
type Entry struct {
	Host  string // as it is written
	Ranks int
	Line  int
	rank  int // in a rankfile
}

// Read reads a file. Its errors start with the path, and the line if there is one.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path, maxMiB)
	if err != nil {
		return nil, err
	}
	return parse(text, path)
}

func parse(text, path string) (*File, error) {
	f, number, firstLine := new(File), 0, 0
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		line = strings.Join(strings.Fields(line), " ")
		if line == "" || firstLine == 0 && columnTitles.MatchString(line) {
			continue
		}
		rank, rest, hasRank := cutRank(line)
		if firstLine == 0 {
			f.IsRankfile, firstLine = hasRank, number
		}
		var err error
		if hasRank != f.IsRankfile {
			err = fmt.Errorf("of this line and line %d, only one names its rank: write all lines in one form, "+
				"and start any other text with #", firstLine)
		} else {
			err = f.add(rest, rank, number)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	if f.Ranks == 0 {
		return nil, fmt.Errorf("%s gives no rank a host: write a host's name on a line for each rank", path)
	}
	if f.IsRankfile {
		return f, f.sortByRank(path)
	}
	return f, nil
}

var (
	columnTitles = regexp.MustCompile(`(?i)^"?(?:(?:rank|task)"?[ ,;:]+"?)?(?:host|node)(?:s|[ _]?names?|list)?"?$`)
	rankLabel    = regexp.MustCompile(`^(?:(?i:rank) ?(\d+) ?=|(\d+):(?: |$)|\[(\d+)\]|\[\S+,(\d+)\]<stdout>:) ?`)
	// A row of a table has a rank and then a name or an address. A host's number is followed by an option instead.
	tableRow = regexp.MustCompile(`^"?(\d+)"?[ ,;:]+([^=]*[A-Za-z.][^=]*)$`)
	// A count without its option, or a second number, could also be read as a host that follows a rank or a name.
	twoNumbers    = regexp.MustCompile(`^\d+[ ,;:]+\d+$`)
	nameAndNumber = regexp.MustCompile(`^[^\[=]*[A-Za-z.][^\[=,;]*[,;] ?\d+$`)
)

// cutRank splits a line of a rankfile after its rank.
func cutRank(line string) (rank int, rest string, ok bool) {
	var digits string
	if match := rankLabel.FindStringSubmatch(line); match != nil {
		digits, rest = strings.Join(match[1:], ""), line[len(match[0]):]
	} else if match := tableRow.FindStringSubmatch(line); match != nil {
		digits, rest = match[1], match[2]
	} else {
		return 0, line, false
	}
	rank, _ = strconv.Atoi(digits) // one that is too large becomes the largest int
	return rank, rest, true
}

var (
	withoutQuotes = strings.NewReplacer(`"`, "", "'", "")
	firstOption   = regexp.MustCompile(`(?:^| )[A-Za-z_-]+ ?=`)
	// A count after a blank may be followed by Grid Engine's queue and cores, and one after a colon by Hydra's options.
	countAfterName = regexp.MustCompile(`^([^:*]*?)(?: ?[:*] ?(\d+)(?::.*)?| (\d+)(?: \S+@\S+(?: \S+)?)?)$`)
)

// add takes a line without its comment and its rank.
func (f *File) add(line string, rank, number int) error {
	if bare := withoutQuotes.Replace(line); twoNumbers.MatchString(bare) || nameAndNumber.MatchString(bare) {
		return fmt.Errorf("a number in %.80q could be a rank, a host or a count: "+
			"write the line as in node1 slots=4, or as in rank 0=node1", line)
	}
	hosts, options := line, ""
	if at := firstOption.FindStringIndex(line); at != nil {
		hosts, options = line[:at[0]], line[at[0]:]
	}
	count, err := slotsIn(options, f.IsRankfile)
	if err != nil {
		return err
	}
	items := hostlist.Split(withoutQuotes.Replace(hosts), ",")
	if len(items) == 0 {
		return errors.New("the line names no host: write it as in node1 slots=4, or as in rank 0=node1")
	}
	before := f.Ranks
	for _, item := range items {
		if err := f.addItem(strings.TrimSpace(item), count, Entry{Line: number, rank: rank}); err != nil {
			return err
		}
	}
	if f.IsRankfile && f.Ranks != before+1 {
		return fmt.Errorf("rank %d has %.80q, but needs one host without a count", rank, line)
	}
	return nil
}

// addItem adds an entry like e for each host of a list such as node[1-4]:8. slots is the line's count, or "".
func (f *File) addItem(item, slots string, e Entry) error {
	if match := countAfterName.FindStringSubmatch(item); match != nil {
		if slots != "" {
			return fmt.Errorf("%.80q has a count, and so has the option after it: keep one", item)
		}
		item, slots = match[1], match[2]+match[3]
	}
	if _, host, hasUser := strings.Cut(item, "@"); hasUser {
		item = host
	}
	if item == "" || strings.ContainsAny(item, ":*=") {
		return fmt.Errorf("%.80q is not a host: write it as in node1, node1:4, node1 slots=4 or rank 0=node1", item)
	}
	count, err := strconv.ParseUint(cmp.Or(slots, "1"), 10, 31)
	if err != nil || count > maxRanks {
		return fmt.Errorf("the count is %.40q, but must be a whole number up to %d", slots, maxRanks)
	}
	names, err := hostlist.ExpandItems([]string{item}, maxRanks)
	if err != nil || count == 0 { // Open MPI keeps ranks off a login node by slots=0
		return err
	}
	e.Ranks = int(count)
	if len(names)*e.Ranks > maxRanks-f.Ranks {
		return fmt.Errorf("the file has over %d ranks, which is the limit: list fewer", maxRanks)
	}
	f.Entries = slices.Grow(f.Entries, len(names))
	for _, e.Host = range names {
		f.Entries, f.Ranks = append(f.Entries, e), f.Ranks+e.Ranks
	}
	return nil
}

// An option's role says what it means for the count of a host's ranks.
type role int

const (
	ignored role = iota
	isCount
	isLimit // it is the count if no other option is
	isCores // it binds a rank in a rankfile, and elsewhere is a misspelt count
)

// roles has the options of Open MPI's hostfiles and rankfiles, and those of MPICH's Hydra.
var roles = map[string]role{
	"slots": isCount, "cpu": isCount, "count": isCount,
	"max_slots": isLimit, "slots_max": isLimit, "max_cpu": isLimit, "cpu_max": isLimit,
	"max_count": isLimit, "count_max": isLimit,
	"slot": isCores, "username": ignored, "user_name": ignored, "user": ignored, "port": ignored,
	"ifhn": ignored, "binding": ignored,
}

var aroundEquals = strings.NewReplacer(" = ", "=", " =", "=", "= ", "=")

// slotsIn returns the count of ranks that a line's options give, or "".
func slotsIn(options string, isRankfile bool) (string, error) {
	values := map[role]string{}
	for option := range strings.FieldsSeq(aroundEquals.Replace(options)) {
		key, value, _ := strings.Cut(option, "=")
		role, isKnown := roles[strings.ReplaceAll(strings.ToLower(key), "-", "_")]
		if !isKnown || value == "" || role == isCores && !isRankfile {
			return "", fmt.Errorf("%.80q is not a known option: write it as in node1 slots=4, or rank 0=node1 slot=0-3",
				option)
		}
		values[role] = value
	}
	if isRankfile { // a line there has one rank, so slots= can only mean its cores
		return "", nil
	}
	return cmp.Or(values[isCount], values[isLimit]), nil
}

// sortByRank puts a rankfile's entries in order, and refuses a rank that is missing or given twice.
func (f *File) sortByRank(path string) error {
	slices.SortStableFunc(f.Entries, func(a, b Entry) int { return cmp.Compare(a.rank, b.rank) })
	if first := f.Entries[0]; first.rank > 0 {
		return fmt.Errorf("%s:%d: the lowest rank is %d: count the ranks from 0, or if this is a count, "+
			"write it as in node1 slots=%[3]d", path, first.Line, first.rank)
	}
	for rank, e := range f.Entries {
		if e.rank < rank {
			return fmt.Errorf("%s:%d: rank %d has a host already, from line %d: keep one",
				path, e.Line, e.rank, f.Entries[rank-1].Line)
		} else if e.rank > rank {
			return fmt.Errorf("%s has %s, but none for rank %d: give a host to each rank, counting from 0",
				path, wording.Count(len(f.Entries), "line", "lines"), rank)
		}
	}
	return nil
}
