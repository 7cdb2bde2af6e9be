//go:build amd64 || arm64

// Package cache has the processor's prefetch instruction, which Go does not offer. Unlike a load, a prefetch holds
// up no later instruction.
package cache

import "unsafe"

// Prefetch starts to fetch the cache lines that hold so many bytes from p on.
//
//go:noescape
func Prefetch(p unsafe.Pointer, bytes uintptr)

// PrefetchEach starts to fetch the cache line at each address plus an offset. An address need not be valid.
//
//go:noescape
func PrefetchEach(addresses []uintptr, offset uintptr)
