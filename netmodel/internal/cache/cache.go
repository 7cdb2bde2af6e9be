//go:build amd64 || arm64

// Package cache asks the processor for memory ahead of its use. Unlike a load,
// that holds up no later instruction.
package cache

import "unsafe"

// Prefetch starts to fetch the cache lines that hold so many bytes from p on.
//
//go:noescape
func Prefetch(p unsafe.Pointer, bytes uintptr)
