//go:build !linux

package main

// useHugePages does nothing, since only Linux has transparent huge pages to ask for.
func useHugePages() {}
