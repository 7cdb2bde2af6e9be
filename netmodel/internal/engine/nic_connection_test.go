package engine

import (
	"testing"
)

func TestPairFlowKeepsItsMessagesInOrder(t *testing.T) {
	sends := []send{{dst: 1, bytes: 100_000}, {dst: 1, bytes: 8}}
	for flow, overtakes := range map[string]bool{"message": true, "pair": false} {
		if m := simulate(t, "transport.flow="+flow, sends...).Messages; (m[1].Finish < m[0].Finish) != overtakes {
			t.Errorf("transport.flow=%s: the long message ends at %v and the short one at %v", flow, m[0].Finish, m[1].Finish)
		}
	}
}
