package simulation

// ranking is a binary heap of small numbers whose keys can change. The lowest key is first,
// and of equal keys the lowest tie. It is written out because container/heap, which calls
// through an interface, would take most of a simulation's time.
type ranking struct {
	heap  []ranked
	place []int32 // of each number in heap, plus 1; 0 if it is absent
}

type ranked struct {
	key float64
	tie int64
	id  int
}

func (a ranked) before(b ranked) bool { return a.key < b.key || a.key == b.key && a.tie < b.tie }

func (r *ranking) empty() bool { return len(r.heap) == 0 }

func (r *ranking) first() (id int, key float64) { return r.heap[0].id, r.heap[0].key }

// set adds a number, or moves it.
func (r *ranking) set(id int, key float64, tie int64) {
	for id >= len(r.place) {
		r.place = append(r.place, 0)
	}
	at := int(r.place[id]) - 1
	if at < 0 {
		at, r.heap = len(r.heap), append(r.heap, ranked{})
	}
	r.settle(at, ranked{key, tie, id})
}

func (r *ranking) remove(id int) {
	if id >= len(r.place) || r.place[id] == 0 {
		return
	}
	at, last := int(r.place[id])-1, r.heap[len(r.heap)-1]
	r.place[id], r.heap = 0, r.heap[:len(r.heap)-1]
	if at < len(r.heap) {
		r.settle(at, last)
	}
}

// settle moves a hole up or down until the entry belongs in it.
func (r *ranking) settle(hole int, entry ranked) {
	for hole > 0 && entry.before(r.heap[(hole-1)/2]) {
		r.put(hole, r.heap[(hole-1)/2])
		hole = (hole - 1) / 2
	}
	for child := 2*hole + 1; child < len(r.heap); child = 2*hole + 1 {
		if child+1 < len(r.heap) && r.heap[child+1].before(r.heap[child]) {
			child++
		}
		if !r.heap[child].before(entry) {
			break
		}
		r.put(hole, r.heap[child])
		hole = child
	}
	r.put(hole, entry)
}

func (r *ranking) put(at int, entry ranked) { r.heap[at], r.place[entry.id] = entry, int32(at+1) }
