package config

import (
	"slices"

	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// firstReleaseHostDefaults holds the values that the first release saved for the keys that now default to auto.
var firstReleaseHostDefaults = map[string]string{
	"host.latency": "0ps", "host.intra_latency": "200ns", "host.intra_rate": "100Gbps", "host.adapter.service": "0ps",
}

// firstReleaseModel says, in keys that the first release lacked, what it did. Its files' other values belong to these.
var firstReleaseModel = []tomlfile.Entry{
	{Key: "host.costs", Value: "none"},
	{Key: "packet.control_frame", Value: "64B"},
	{Key: "credit.min_buffer", Value: "512KiB"}, // which only switch.buffer=auto had
	{Key: "ibcc.table", Value: "linear"},
	{Key: "dcqcn.variant", Value: "paper"},
	{Key: "transport.timer", Value: "fixed"},
	{Key: "transport.scope", Value: "all"},
	{Key: "server.gpus", Value: "1"},
	{Key: "scale_up.gpus", Value: "1"},
}

// migrate brings the entries of a configuration that the first release saved up to date, and leaves any other entries
// alone. The file gets firstReleaseModel. Its defaults for the host's times and rate become auto, which means the same
// without costs. They would otherwise pass for the user's choice, and override the costs once those are turned on.
func migrate(entries []tomlfile.Entry) []tomlfile.Entry {
	has := func(key string) bool {
		return slices.ContainsFunc(entries, func(e tomlfile.Entry) bool { return e.Key == key })
	}
	// Only a saved file has every key, so a few keys that a user would hardly write together identify one.
	isSaved := has("seed") && has("series.max_rows") && has("host.throttle.handoff")
	for key := range firstReleaseHostDefaults {
		isSaved = isSaved && has(key)
	}
	if !isSaved || has("host.costs") {
		return entries
	}
	for i, e := range entries {
		former, changed := firstReleaseHostDefaults[e.Key]
		if changed && e.Value == former {
			entries[i].Value = "auto"
		}
	}
	return append(entries, firstReleaseModel...)
}
