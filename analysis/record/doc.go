// Package record runs a replay and writes it as a run folder of Parquet tables, which docs/results.md describes and
// the package analysis reads. It stands apart so that a program that only replays links no fonts or plotting code.
//
// [Run] is in record.go. tables.go connects the replay's streams of rows to the tables' writers, rows.go builds the
// rows of the ports and events tables, jobs.go sums up each job for run.json, and destination.go reserves the
// folder. ideal.go adds the jobs' times on an ideal network, and steps.go with bandwidth.go their steps under NCCL.
//
// The columns are not defined here. To add or change one, see analysis/internal/folder and its columns.go.
package record
