// Package queue has the double-ended queue and the priority queue that schedulers keep waiting work in.
package queue

// Queue is a ring that grows as needed. The zero value is empty.
// Front, Back and the Pop methods must not be called on an empty one.
type Queue[T any] struct {
	ring        []T // its length is 0 or a power of two
	first, size int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.size }

// At returns the item that has i older ones before it, in place.
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.first+i)&(len(q.ring)-1)] }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) {
	if q.size == len(q.ring) {
		larger := make([]T, max(4, 2*q.size))
		copy(larger[copy(larger, q.ring[q.first:]):], q.ring[:q.first])
		q.ring, q.first = larger, 0
	}
	*q.At(q.size) = item
	q.size++
}

// Front returns the oldest item, in place.
func (q *Queue[T]) Front() *T { return q.At(0) }

// Back returns the newest item, in place.
func (q *Queue[T]) Back() *T { return q.At(q.size - 1) }

// Pop removes the oldest item.
func (q *Queue[T]) Pop() (item T) {
	item, *q.At(0) = *q.At(0), item
	q.first, q.size = (q.first+1)&(len(q.ring)-1), q.size-1
	return item
}

// PopBack removes the newest item.
func (q *Queue[T]) PopBack() (item T) {
	q.size--
	item, *q.At(q.size) = *q.At(q.size), item
	return item
}

// Remove takes out the items that match, keeps the order of the rest, and reports whether any did.
func (q *Queue[T]) Remove(match func(T) bool) bool {
	before := q.size
	for range before {
		if item := q.Pop(); !match(item) {
			q.Push(item)
		}
	}
	return q.size < before
}
