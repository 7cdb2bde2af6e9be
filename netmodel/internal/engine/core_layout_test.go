package engine

import (
	"testing"
	"unsafe"
)

// The packet path counts on these filling whole cache lines of 64 bytes.
func TestHotTypesFitTheirCacheLines(t *testing.T) {
	for name, c := range map[string]struct{ got, want uintptr }{
		"a packet":                    {unsafe.Sizeof(packet{}), 64},
		"a header":                    {unsafe.Sizeof(transportHeader{}), 64},
		"a node":                      {unsafe.Sizeof(node{}), 128},
		"a host":                      {unsafe.Sizeof(Host{}), 192},
		"a port":                      {unsafe.Sizeof(port{}), 128},
		"a port's first part":         {unsafe.Offsetof(port{}.stalledAt), 64},
		"a message":                   {unsafe.Sizeof(message{}), 512},
		"a message's fixed part":      {unsafe.Offsetof(message{}.unsent), 64},
		"a message's first two parts": {unsafe.Offsetof(message{}.packetsDue), 128},
	} {
		if c.got != c.want {
			t.Errorf("%s takes %d bytes, want %d", name, c.got, c.want)
		}
	}
}
