package diagram

import (
	"fmt"
	"strconv"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

const (
	dotSize    = 3
	dotPitch   = dotSize + 1
	namedPitch = nameSize + 1.5
	hostDepth  = 26 // how far hosts and their counts reach out from a switch
)

func (f *fabric) mostHosts() (most int) {
	for _, hosts := range f.hosts {
		most = max(most, len(hosts))
	}
	return most
}

// addHosts gives each host a dot if there is room. Otherwise the hosts of a switch share a mark, which shows their
// count if that fits. It returns each host's index in p.marks, or -1 for one that is laid out.
func (p *picture) addHosts(f *fabric, l layout) []int {
	most, least := f.mostHosts(), f.Hosts()
	if most == 0 {
		return nil
	}
	pitch := min(l.room/float64(most+1), 14)
	if most == 1 {
		pitch = max(pitch, dotPitch)
	}
	dot := mark{size: complex(dotSize, dotSize), radius: dotSize / 2.0, fill: ink}
	tally := mark{size: complex(max(p.width(strconv.Itoa(most), nameSize)+4, 10), 10), radius: 5, fill: paper}
	separate, tallied := pitch > dotPitch-0.01, real(tally.size)+1 <= l.room

	marks := make([]int, f.Hosts())
	for host := range marks {
		marks[host] = -1
	}
	for sw, hosts := range f.hosts {
		out := l.out[sw]
		base := l.at[sw] + scaled(out, edge(l.box, out))
		for i, host := range hosts {
			least = min(least, len(hosts))
			m := dot
			switch {
			case separate:
				depth := min(l.room/2.5, 12)
				if l.listed {
					depth = max(16, pitch*float64(most)/6)
				}
				m.at = base + out*complex(max(depth, 4), pitch*(float64(i)-float64(len(hosts)-1)/2))
				if l.listed && pitch > namedPitch-0.01 {
					name := document.Shortened(f.Name(host), maxName)
					length := p.width(name, nameSize)
					p.marks = append(p.marks, mark{
						at: m.at - complex(0, dotSize+1+length/2), size: complex(nameSize, length),
						text: name, upright: true,
					})
				}
			case i > 0:
				marks[host] = marks[hosts[0]]
				continue
			case tallied:
				m = tally
				depth := 4.0
				if l.listed {
					depth = 14
				}
				m.at, m.text = base+scaled(out, depth+edge(m.size, out)), strconv.Itoa(len(hosts))
			default:
				m.at = base + scaled(out, min(l.room, 8))
			}
			marks[host], p.marks = len(p.marks), append(p.marks, m)
		}
	}

	e := entry{mark: dot, text: "host"}
	switch {
	case separate:
	case tallied:
		e = entry{mark: mark{size: 10 + 10i, radius: 5, fill: paper, text: "n"}, text: "n hosts"}
	case least == most:
		e.text = fmt.Sprint(most, " hosts")
	default:
		e.text = fmt.Sprintf("%d to %d hosts", least, most)
	}
	p.legend = append(p.legend, e)
	return marks
}
