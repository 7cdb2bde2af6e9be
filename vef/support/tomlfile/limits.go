package tomlfile

import (
	"bytes"
	"fmt"

	"github.com/pelletier/go-toml/v2/unstable"
)

// MaxLineMiB is the limit on a line, which holds a list of all the hosts that a fabric can have.
const MaxLineMiB = 64

// Limits on a file, which bound the memory that its keys take.
const (
	maxNames     = 1 << 21 // each part of a dotted key is one name; enough for 65,536 jobs in lines of job.N.KEY
	maxNameBytes = 256
	maxDepth     = 32 // the parts of a key plus the brackets in its value
)

// checkLimits enforces the limits in a pass of its own, so that a refusal takes no memory. It stops at an error of
// syntax, which it leaves for [buildTree] to report.
func checkLimits(text []byte, path string) error {
	var (
		parser unstable.Parser
		names  nameCounter
	)
	for parser.Reset(text); parser.NextExpression(); {
		if err := names.count(parser.Expression(), 0); err != nil {
			at := Entry{File: path, Line: 1 + bytes.Count(text[:keyOffset(parser.Expression())], []byte("\n"))}
			return at.Errorf("%w, which is the limit: check that it is the right file", err)
		}
	}
	return nil
}

// A nameCounter is the number of names seen so far.
type nameCounter int

// count adds the names within a node, and says which limit they pass, if any.
func (n *nameCounter) count(node *unstable.Node, depth int) error {
	for child := node.Child(); child != nil; child = child.Next() {
		if child.Kind == unstable.Key {
			*n++
			depth++
		}
		switch {
		case *n > maxNames:
			return fmt.Errorf("the file has over %d keys", maxNames)
		case depth > maxDepth:
			return fmt.Errorf("keys or lists are nested over %d deep", maxDepth)
		case child.Kind == unstable.Key && len(child.Data) > maxNameBytes:
			return fmt.Errorf("a key has over %d bytes", maxNameBytes)
		}
		if err := n.count(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
