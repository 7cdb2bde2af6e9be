package spool

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCursorsReturnWhatWasPut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, blockBytes := range []int{128, 1000, 16 << 10} {
		for _, count := range []int{0, 1, 200, 5000} {
			var store Store
			var stream Stream
			entries := make([][]int64, count)
			for i := range entries {
				shift := random.IntN(64) // With 0, every integer takes the most bytes.
				for range 1 + random.IntN(14) {
					entries[i] = append(entries[i], int64(random.Uint64())>>random.IntN(shift+1))
				}
				stream.Put(entries[i]...)
				stream.EndEntry(&store, blockBytes)
			}
			for _, cursor := range []Cursor{stream.Open(&store), stream.OpenNear(&store)} {
				for i, want := range entries {
					got := make([]int64, len(want))
					if more, _ := cursor.NextEntry(); more {
						cursor.Fill(got)
					}
					if !slices.Equal(got, want) {
						t.Fatalf("blocks of %d bytes: entry %d of %d is %v, want %v", blockBytes, i, count, got, want)
					}
				}
				if more, err := cursor.NextEntry(); more || err != nil {
					t.Errorf("blocks of %d bytes: after all %d entries, NextEntry gives %v, %v", blockBytes, count, more, err)
				}
			}
		}
	}
}
