package queue

// Heap is an indexed binary min-heap: it holds small numbers, whose keys can change. The zero value is empty.
// It is written out because container/heap, which calls through an interface, would take most of a simulation's time.
type Heap struct {
	Entries []Entry // to be read only; the first is the least
	place   []int32 // of each number in Entries, plus 1; 0 if it is absent
}

// Entry is a number in a heap.
type Entry struct {
	Key float64
	Tie int64
	ID  int
}

// Before orders entries by key, and then by tie.
func (a Entry) Before(b Entry) bool { return a.Key < b.Key || a.Key == b.Key && a.Tie < b.Tie }

// Push adds a number, or moves it. Of those with equal keys, the lowest is first.
func (h *Heap) Push(id int, key float64) { h.Set(Entry{key, int64(id), id}) }

// Set adds an entry, or replaces the one with its ID.
func (h *Heap) Set(entry Entry) {
	for entry.ID >= len(h.place) {
		h.place = append(h.place, 0)
	}
	at := int(h.place[entry.ID]) - 1
	if at < 0 {
		at, h.Entries = len(h.Entries), append(h.Entries, Entry{})
	}
	h.sift(at, entry)
}

// Replace removes the least entry and adds one whose ID is not in the heap, for the price of one of the two.
func (h *Heap) Replace(entry Entry) {
	for entry.ID >= len(h.place) {
		h.place = append(h.place, 0)
	}
	h.place[h.Entries[0].ID] = 0
	h.sift(0, entry)
}

// Pop removes the least entry.
func (h *Heap) Pop() Entry {
	least := h.Entries[0]
	h.Remove(least.ID)
	return least
}

// Remove takes a number out, if it is there.
func (h *Heap) Remove(id int) {
	if id >= len(h.place) || h.place[id] == 0 {
		return
	}
	at, last := int(h.place[id])-1, h.Entries[len(h.Entries)-1]
	h.place[id], h.Entries = 0, h.Entries[:len(h.Entries)-1]
	if at < len(h.Entries) {
		h.sift(at, last)
	}
}

// sift moves a hole up or down until the entry belongs in it.
func (h *Heap) sift(hole int, entry Entry) {
	entries, place := h.Entries, h.place
	put := func(entry Entry, next int) { entries[hole], place[entry.ID], hole = entry, int32(hole+1), next }
	for hole > 0 && entry.Before(entries[(hole-1)/2]) {
		put(entries[(hole-1)/2], (hole-1)/2)
	}
	for child := 2*hole + 1; child < len(entries); child = 2*hole + 1 {
		if child+1 < len(entries) {
			// Which child is less is a toss-up, so it is added and not branched on.
			left, right := &entries[child], &entries[child+1]
			child += oneIf(right.Key < left.Key)
			if right.Key == left.Key && right.Tie < left.Tie {
				child++
			}
		}
		if !entries[child].Before(entry) {
			break
		}
		put(entries[child], child)
	}
	put(entry, hole)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
