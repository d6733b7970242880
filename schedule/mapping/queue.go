package mapping

import "container/heap"

// queue is a heap with the least key on top, and among equal keys the lowest id.
type queue []entry

type entry struct {
	key float64
	id  int
}

func (q *queue) Len() int      { return len(*q) }
func (q *queue) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(any)      {} // push and pop resize the queue, which spares an allocation an entry
func (q *queue) Pop() any      { return nil }
func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	return a.key < b.key || a.key == b.key && a.id < b.id
}

func (q *queue) push(key float64, id int) {
	*q = append(*q, entry{key, id})
	heap.Push(q, nil)
}

func (q *queue) pop() int {
	heap.Pop(q)
	last := len(*q) - 1
	top := (*q)[last]
	*q = (*q)[:last]
	return top.id
}
