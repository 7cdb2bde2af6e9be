//go:build !amd64 && !arm64

package cache

import "unsafe"

// Prefetch does nothing on this processor.
func Prefetch(unsafe.Pointer, uintptr) {}

// PrefetchEach does nothing on this processor.
func PrefetchEach([]uintptr, uintptr) {}
