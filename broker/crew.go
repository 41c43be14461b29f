package broker

// crew runs jobs on goroutines that it keeps until it is thinned or closed, since a new one must grow its stack.
type crew chan func()

// run never waits: if all are busy, it starts another.
func (c crew) run(job func()) {
	select {
	case c <- job:
	default:
		go func() {
			for ; job != nil; job = <-c {
				job()
			}
		}()
	}
}

// thin ends the goroutines that are idle, so that a burst leaves none behind.
func (c crew) thin() {
	for {
		select {
		case c <- nil:
		default:
			return
		}
	}
}
