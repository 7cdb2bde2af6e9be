// Package folder defines the run folder that vef-replay -o writes: its files, the columns of its Parquet tables, and
// the totals that are computed from their rows. The writer, analysis/record, and all readers share these definitions.
//
//   - columns.go lists the columns of every table. One line binds a column's name and type to a field of the row's
//     struct, for both writing and reading.
//   - manifest.go has run.json, the list of files, and the schema version.
//   - digest.go sums rows up into a run's summary.
//   - run.go opens a folder and scans its tables, and reading.go lets several analyses share one scan.
//   - linkevents.go has the rows of link events, and what each impaired link lost.
//   - regionpath.go takes apart the paths by which the tables name regions.
//
// # Adding or changing a results column
//
//  1. Give the row's struct a field, and fill it where the row is made. Most rows come straight from the simulator:
//     replay.Message, Task, Wait and Collective, and netmodel.Hop and Sample. [Port] and [Event] are put together in
//     analysis/record/rows.go and events.go.
//  2. Add a line to its table in columns.go. End it with Added(), so that folders of earlier releases still open.
//  3. Describe the column in docs/results.md. TestDocsDescribeEveryColumn holds that page to the tables.
//
// Renaming a column or changing its meaning needs a new [SchemaVersion]. The columns of a sweep's tables, such as
// runs.parquet, are in analysis/study/metrics.go.
package folder
