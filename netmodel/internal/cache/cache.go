//go:build amd64 || arm64

// Package cache has the processor's prefetch instruction, which Go does not offer. Unlike a load, a prefetch holds
// up no later instruction.
package cache

import "unsafe"

// Prefetch starts to fetch the cache lines that hold so many bytes from p on.
//
//go:noescape
func Prefetch(p unsafe.Pointer, bytes uintptr)

// PrefetchNamed starts to fetch one cache line of a pool for each of count keys, which lie stride bytes apart. If a key
// has the wanted bits under the mask, its low 32 bits are the number of the line, and otherwise that is 0. count must
// be positive. The loop has no branch to mispredict.
//
//go:noescape
func PrefetchNamed(pool unsafe.Pointer, keys *uint64, stride, count uintptr, mask, wanted uint64)
