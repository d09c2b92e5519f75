package pipeline

import "github.com/scoria-sched/scoria/scheduler"

// rooms takes the long lists of released rounds back to the core.
type rooms chan scheduler.Room

func (r rooms) get() scheduler.Room {
	select {
	case room := <-r:
		return room
	default:
		return scheduler.Room{}
	}
}

func (r rooms) put(used *Released) {
	room := scheduler.Room{
		Records: emptied(used.Records), Outcomes: emptied(used.Outcomes), Orders: emptied(used.Orders),
	}
	select {
	case r <- room:
	default:
	}
}

// emptied gives up a list that only a rare round needs: the collector would go through it for good.
func emptied[T any](list []T) []T {
	const mostKept = maxRoundSize
	if cap(list) > mostKept {
		return nil
	}
	clear(list)
	return list[:0]
}
