package store

import "slices"

// The rows of a batch differ in few columns, and the server spends a third of an insert on reading
// values. So where it can, a statement gives the others once:
//
//	INSERT INTO mq_message (...) SELECT 7, 255, v.row_id, ... FROM (VALUES ROW(...), ...) v (row_id, ...)

// minShared is the rows from which that repays the server's temporary table.
const minShared = 16

// mayShare leaves out rows that need DEFAULT or an empty text, whose types the server would have to guess.
func (c Conn) mayShare(rows []*Row, used []field) bool {
	return c.store.rowLists && !c.borrowed && len(rows) >= minShared && !slices.ContainsFunc(rows, func(r *Row) bool {
		return len(r.Body) == 0 || slices.ContainsFunc(used, func(f field) bool { return (!f.required || f.text != nil) && f.isZero(r) })
	})
}

// writeShared writes the end of an insert, and returns how many of the rows it has room for.
func (s *statement) writeShared(rows []*Row, used []field, limit int) int {
	first := rows[0]
	var varying []field
	s.sql("SELECT ")
	oneQueue := !slices.ContainsFunc(rows, func(r *Row) bool { return r.Queue != first.Queue })
	if oneQueue {
		s.uint(first.Queue)
	} else {
		s.sql("v.queue_id")
	}
	for _, f := range used {
		switch s.sql(","); {
		case !slices.ContainsFunc(rows, func(r *Row) bool { return !f.same(r, first) }):
			s.value(f, first)
		case f.name == "id" && !slices.ContainsFunc(rows, func(r *Row) bool { return r.ID != r.RowID }):
			s.sql("v.row_id")
		default:
			s.sql("v." + f.name)
			varying = append(varying, f)
		}
	}
	s.sql(",v.body FROM (VALUES ")
	written := s.rows(rows, limit, func(row *Row) {
		if s.sql("ROW("); !oneQueue {
			s.uint(row.Queue).sql(",")
		}
		for _, f := range varying {
			s.value(f, row).sql(",")
		}
		s.bytes(row.Body).sql(")")
	})
	if s.sql(") v ("); !oneQueue {
		s.sql("queue_id,")
	}
	for _, f := range varying {
		s.sql(f.name + ",")
	}
	s.sql("body)")
	return written
}
