//go:build !amd64 && !arm64

package cache

import "unsafe"

// Prefetch does nothing on this processor.
func Prefetch(unsafe.Pointer, uintptr) {}

// PrefetchNamed does nothing on this processor.
func PrefetchNamed(_ unsafe.Pointer, _ *uint64, _, _ uintptr, _, _ uint64) {}
