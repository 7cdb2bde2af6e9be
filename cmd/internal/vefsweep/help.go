package vefsweep

const overview = `A study is a TOML file that names traces or workloads, a fabric, and what to vary:

  fabric = "roce"
  traces = ["incast.vef"]        # relative to this file
  [set]
  "rate.control" = "none"
  [vary]
  "isolation.scheme" = ["none", "dvl"]
  seed = [1, 2, 3]

Examples:
  vef-sweep run samples/studies/energy.toml -o energy
  vef-sweep select samples/studies/host-selection.toml`

const runHelp = `Checks every run first, and then does those that DIR lacks or whose inputs have changed.
DIR gets runs.parquet with a row for each, the figures, and each run's folder. A run
that fails is recorded and stops no other. Besides [set] and [vary], a study may have:

  alone = true            # also run each job alone, for its slowdown from sharing
  [[workload]]            # a job from vef-gen; vary its keys as "workload.load"
  kind = "flows"
  hosts = 64
  [[variant]]             # keys that change together
  name = "voq"
  "switch.architecture" = "voq"
  [[plot]]
  x = "workload.load"
  y = "slowdown_p99"

With --slurm, what follows -- goes to sbatch, as in --slurm -- --partition=batch --time=30.
DIR, the traces and this program must then have the same paths on every node.

Examples:
  vef-sweep run samples/studies/presets.toml -o presets
  vef-sweep run samples/studies/presets.toml -o presets --set link.rate=400Gbps --dry-run
  vef-sweep run samples/studies/presets.toml -o presets --vary link.rate=25Gbps,100Gbps`

const selectHelp = `The study has one run, and hosts that differ in speed, link rate or slots. The search probes
them, starts from an estimate, and includes and excludes hosts by replaying the first job. A
trace keeps its tasks. A workload without hosts gets a task for each slot, so the search
also finds how many.

  traces = ["app.vef"]
  [[set.host.type]]
  hosts = "0-5"
  speed = 2
  [[set.host.type]]
  hosts = "6-15"
  rate = "25Gbps"

Examples:
  vef-sweep select samples/studies/host-selection.toml -o hosts
  vef-sweep select samples/studies/host-selection.toml --set select.hosts=0-11 --json`

const collectHelp = `vef-sweep run does this at its end. Use it to look at a sweep that is still running.

Examples:
  vef-sweep collect presets`

const plotHelp = `Prints the means over seeds with their 95% confidence intervals, a line for each combination
of the other parameters. METRIC is a column of runs.parquet; or with --job, --class or
--component, of that table.

Examples:
  vef-sweep plot presets --y duration_p99_ps --x fabric -o tail.svg
  vef-sweep plot presets --y wait_share --job 0 --where fabric=roce,ndp`
