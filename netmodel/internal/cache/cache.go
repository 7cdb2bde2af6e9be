//go:build amd64 || arm64

// Package cache asks the processor for memory ahead of its use. Unlike a load,
// that holds up no later instruction.
package cache

import "unsafe"

// Prefetch starts to fetch the cache line that holds p.
//
//go:noescape
func Prefetch(p unsafe.Pointer)
