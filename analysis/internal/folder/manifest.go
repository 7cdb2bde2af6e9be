package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// The files of a run folder besides the tables.
const (
	ManifestFile = files.Manifest
	ConfigFile   = files.Config
)

// Files lists every file that a run folder may have, with the manifest last.
func Files() []string {
	return []string{
		Messages.File(), Tasks.File(), Waits.File(), Collectives.File(), Regions.File(), Ports.File(), Series.File(),
		Events.File(), Packets.File(), ConfigFile, ManifestFile,
	}
}

// SchemaVersion rises when a run folder changes in a way that older readers would misread. Added fields, columns,
// tables and keys do not raise it: readers ignore what they do not know, and must cope without anything that the folder
// in analysis/testdata/schema-1 lacks.
const SchemaVersion = 1

// A Manifest is the content of run.json.
type Manifest struct {
	SchemaVersion int                  `json:"schema_version"`
	Status        replay.Status        `json:"status"`
	Version       string               `json:"version"`
	Inputs        []Input              `json:"inputs"`
	FabricInputs  []files.Input        `json:"fabric_inputs"`
	Fabric        netmodel.Description `json:"fabric"`
	External      *netmodel.External   `json:"external,omitempty"`
	Warmup        unit.Time            `json:"warmup_ps"`
	Tables        []string             `json:"tables"`
	Warnings      []string             `json:"warnings"`
	Deadlock      string               `json:"deadlock,omitempty"`
	Undelivered   string               `json:"undelivered,omitempty"`
	Fault         string               `json:"fault,omitempty"`
	Jobs          []summary.Job        `json:"jobs"`
	Last          replay.LastTask      `json:"last_task"`
	Summary       replay.Summary       `json:"summary"`
	// IdealRegions gives, by job and path, the tasks' mean time in each region on an ideal network, in picoseconds.
	IdealRegions map[int]map[string]float64 `json:"ideal_regions_ps,omitempty"`
	// DisplacedPorts lists the ports of failed links that some message would have taken, or under a routing with
	// several paths might have, while they were out of use.
	DisplacedPorts []int `json:"displaced_ports,omitempty"`
}

// End returns when the run stopped: at its makespan, or after the last ACKs.
func (m *Manifest) End() unit.Time {
	if m.Summary.Measured == 0 {
		return m.Summary.Makespan
	}
	return m.Warmup + m.Summary.Measured
}

// Domain returns the number of a host's scale-up domain. Without a scale-up network, each host is a domain of its own.
// A message crosses the fabric's ports only if its hosts are in different domains.
func (m *Manifest) Domain(host int) int {
	if s := m.Fabric.Servers; s != nil && s.DomainGPUs > 1 {
		return host / s.DomainGPUs
	}
	return host
}

// IsScaleUp reports whether a message goes from one host to another over the scale-up network alone.
func (m *Manifest) IsScaleUp(msg *message) bool {
	return msg.SrcHost != msg.DstHost && m.Domain(msg.SrcHost) == m.Domain(msg.DstHost)
}

// An Input identifies the trace that a job replayed.
type Input struct {
	Job int `json:"job"`
	files.Input
	Tasks int `json:"tasks"`
	// Map identifies the file of job.N.map. It is nil if there is none, or if that was a pipe.
	Map *files.Input `json:"map,omitempty"`
}

// suchAsRunIn returns a clause that names the first run folder within dir, as a selection's folder has, or else "".
func suchAsRunIn(dir string) string {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has none to suggest
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(dir, entry.Name(), ManifestFile)); err == nil {
			return ", such as " + filepath.Join(dir, entry.Name())
		}
	}
	return ""
}

// ReadManifest reads the run.json in dir. It refuses a folder that is not a run's, or whose schema is newer than
// [SchemaVersion].
func ReadManifest(dir string) (*Manifest, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a run folder: give the folder that vef-replay -o wrote", dir)
	}
	m, path := new(Manifest), filepath.Join(dir, ManifestFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a run folder, since there is no %s: "+
			"give the folder that vef-replay -o wrote%s", dir, path, suchAsRunIn(dir))
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, m) // which still reads the version if a later schema has changed a field's type
	hasJobs := len(m.Inputs) > 0 && len(m.Jobs) == len(m.Inputs)
	switch {
	case m.SchemaVersion > SchemaVersion:
		return nil, fmt.Errorf("%s has schema_version %d, and this vefkit reads up to %d: upgrade it",
			path, m.SchemaVersion, SchemaVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w): copy it again, or repeat the run", path, err)
	case m.SchemaVersion < 1 || m.Summary.Status == "" || !hasJobs || m.Fabric.Hosts < 1:
		return nil, fmt.Errorf("%s was not written by vef-replay: give the folder that vef-replay -o wrote", path)
	}
	if f := &m.Fabric; f.Cables == 0 { // the first release did not write these counts
		f.Cables = f.Links
		if f.Kind != "file" { // only a file can give a host several ports, which leaves those of the switches unknown
			f.Ports = 2*f.Links - f.Hosts
		}
	}
	return m, nil
}

// Version returns the version of vefkit in this program, as run.json records it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/vefkit/vefkit" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
