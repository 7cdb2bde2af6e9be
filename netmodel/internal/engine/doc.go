// Package engine is the packet path.
package engine
