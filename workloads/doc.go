// Package workloads makes synthetic data-center and HPC traffic, as VEF traces. docs/workloads.md describes the kinds
// of traffic.
//
// A [Spec] describes one kind of traffic ([New]) or a mix of several components ([Load]). [Spec.Set] changes its
// parameters, and [Spec.Generate] makes the trace. The same Spec always gives the same trace.
//
//	spec.go        Spec, and setting its parameters
//	file.go        reading a mix from TOML
//	component.go   Kinds, the parameters that all kinds share, and what a component inherits from its mix
//	generate.go    Generate, and the place that an error names
//	report.go      Report: totals, loads and warnings
//	sizes.go       descriptions of size distributions
//
// The generators are in internal/traffic. They declare parameters with internal/param, draw message sizes from
// internal/sizes, and write to internal/script, which merges the components into records.
package workloads
