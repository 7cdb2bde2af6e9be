package replay

import "github.com/vefkit/vefkit/replay/internal/collective"

// postedReceives says, by tag, how many messages each receive that is posted in a collective still waits for. Most
// algorithms have one or two posted at a time, and finding those here spares an arrival the cache misses of a map.
type postedReceives struct {
	few  [2]collective.Post // an entry without messages is free
	more map[int]int
}

// add posts a receive, whose tag is not posted yet, for at least one message.
func (p *postedReceives) add(post collective.Post) {
	for i := range p.few {
		if p.few[i].Messages == 0 {
			p.few[i] = post
			return
		}
	}
	if p.more == nil {
		p.more = map[int]int{}
	}
	p.more[post.Tag] = post.Messages
}

// inFew returns the tag's entry in p.few, or nil.
func (p *postedReceives) inFew(tag int) *collective.Post {
	for i := range p.few {
		if post := &p.few[i]; post.Tag == tag && post.Messages > 0 {
			return post
		}
	}
	return nil
}

// has reports whether a receive waits for a message with the tag.
func (p *postedReceives) has(tag int) bool { return p.inFew(tag) != nil || p.more[tag] > 0 }

// match counts off a message that has arrived. It returns how many its receive was waiting for, this one included, or
// 0 if that receive is not posted.
func (p *postedReceives) match(tag int) int {
	if post := p.inFew(tag); post != nil {
		post.Messages--
		return post.Messages + 1
	}
	missing := p.more[tag]
	if missing > 1 {
		p.more[tag]--
	} else {
		delete(p.more, tag)
	}
	return missing
}
