package vef

const pageItems = 64

// A paged is a sparse array that allocates a page when one of the page's items is first written. A header may claim
// far more tasks than have records.
type paged[T any] []*[pageItems]T

func newPaged[T any](items int) paged[T] { return make(paged[T], items/pageItems+1) }

// at returns a pointer to item i, and allocates its page if need be.
func (p paged[T]) at(i int) *T {
	page := &p[uint(i)/pageItems]
	if *page == nil {
		*page = new([pageItems]T)
	}
	return &(*page)[uint(i)%pageItems]
}

// get returns an item and changes nothing, so it may be called concurrently.
func (p paged[T]) get(i int) (item T) {
	if page := p[i/pageItems]; page != nil {
		return page[i%pageItems]
	}
	return item
}
