package cluster

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// Distance is how far a machine is from a task's input.
type Distance uint8

// The distances. A task that reads no block is local everywhere.
const (
	Local Distance = iota
	InRack
	Remote
)

// Factor returns by how much a distance multiplies a task's time.
func (s Storage) Factor(d Distance) float64 {
	return cmp.Or([...]float64{1, s.RackFactor, s.RemoteFactor}[d], 1)
}

// storage places blocks on machines.
type storage struct {
	weights []float64 // the running total by machine; nil for equal ones
	buffers [32][][]int32
}

// blocks finds a stage's unstarted tasks by where their input is. The zero value is for a stage that reads none.
type blocks struct {
	holders           []int32 // for each task in turn, the machines that hold its block
	started           []int32 // by task: 1 once it has
	byMachine, byRack []int32 // hash tables: the heads of chains, then for each holder the next one, from 1
}

// SpreadData has each machine hold blocks in proportion to its type's weight, in place of evenly.
// It is for a policy to call before any job arrives.
func (c *Cluster) SpreadData(weights []float64) {
	c.weights = make([]float64, len(c.all))
	for m := range c.all {
		c.weights[m] = weights[c.Kind(m)]
	}
	if floats.Min(c.weights) < 0 || outOfRange(floats.Sum(c.weights)) || floats.Sum(c.weights) == 0 {
		c.refuse("spread data by weights that are negative or all 0")
	}
	floats.CumSum(c.weights, c.weights)
}

// Rack returns a machine's rack.
func (c *Cluster) Rack(m int) int { return m % cmp.Or(c.spec.Racks, len(c.all)) }

func (c *Cluster) replicas() int { return min(c.spec.Storage.Replicas, len(c.all)) }

// buffer returns zeros, in memory that an earlier stage may have given back.
func (c *Cluster) buffer(length int) []int32 {
	spare := &c.buffers[bits.Len(uint(length-1))]
	if len(*spare) == 0 {
		return make([]int32, length, 1<<bits.Len(uint(length-1)))
	}
	buffer := (*spare)[len(*spare)-1][:length]
	*spare = (*spare)[:len(*spare)-1]
	clear(buffer)
	return buffer
}

func (c *Cluster) dropBlocks(s *Stage) {
	b := &s.more.blocks
	for _, buffer := range [...][]int32{b.holders, b.started, b.byMachine, b.byRack} {
		if buffer != nil {
			spare := &c.buffers[bits.Len(uint(cap(buffer)-1))]
			*spare = append(*spare, buffer)
		}
	}
	*b = blocks{}
}

func (c *Cluster) placeBlocks(s *Stage) {
	b, replicas, machines := &s.more.blocks, c.replicas(), len(c.all)
	b.holders, b.started = c.buffer(s.spec.Tasks * replicas)[:0], c.buffer(s.spec.Tasks)
	random := c.draw(storageStream, s, 0)
	for task := range s.spec.Tasks {
		for range replicas {
			random = scramble(random)
			point := float64(random>>11) / (1 << 53)
			m := int(point * float64(machines))
			if c.weights != nil {
				m = sort.SearchFloat64s(c.weights, point*c.weights[machines-1])
			}
			for slices.Contains(b.holders[task*replicas:], int32(m)) {
				m = (m + 1) % machines
			}
			b.holders = append(b.holders, int32(m))
		}
	}
	b.byMachine = c.index(b, machines)
}

// index chains the holders by their number modulo places, which is their machine or their rack.
func (c *Cluster) index(b *blocks, places int) []int32 {
	heads := 1 << bits.Len(uint(min(places, 2*len(b.holders))-1))
	table := c.buffer(heads + len(b.holders))
	for i, m := range slices.Backward(b.holders) {
		head := &table[int(uint32(m)%uint32(places))&(heads-1)]
		table[heads+i], *head = *head, int32(i+1)
	}
	return table
}

// find returns an unstarted task with a block in the same place as a machine, or [None].
// It unlinks the started tasks that it meets.
func (b *blocks) find(table []int32, m, places uint32, replicas int32) int32 {
	heads, place := len(table)-len(b.holders), m%places
	for link := &table[int(place)&(heads-1)]; *link != 0; {
		i := *link - 1
		switch next := &table[heads+int(i)]; {
		case b.started[i/replicas] != 0:
			*link = *next
		case uint32(b.holders[i])%places == place:
			return i / replicas
		default:
			link = next
		}
	}
	return None
}

// Reads reports whether a stage's tasks each read a block, so that it matters where they run.
func (s *Stage) Reads() bool { return s.more != nil && s.more.holders != nil }

// IsLocal reports whether a waiting task of a stage has its input on a machine, or needs none.
func (c *Cluster) IsLocal(s *Stage, m int) bool {
	return !s.Reads() || s.more.find(s.more.byMachine, uint32(m), uint32(len(c.all)), int32(c.replicas())) != None ||
		slices.ContainsFunc(s.more.retries, func(task int32) bool { return c.distance(s, task, m) == Local })
}

// BackupDistance returns how far a machine is from the input of a run's task.
func (c *Cluster) BackupDistance(r *Run, m int) Distance { return c.distance(r.stage, r.task, m) }

func (c *Cluster) distance(s *Stage, task int32, m int) Distance {
	if !s.Reads() {
		return Local
	}
	distance := Remote
	for _, holder := range s.more.holders[int(task)*c.replicas():][:c.replicas()] {
		if int(holder) == m {
			return Local
		} else if c.spec.Racks > 0 && c.Rack(int(holder)) == c.Rack(m) {
			distance = InRack
		}
	}
	return distance
}

// take removes from a stage the waiting task that is nearest to a machine, and says whether it has run before.
func (c *Cluster) take(s *Stage, m int) (task int32, distance Distance, again bool) {
	state, retry := s.more, None
	task, distance = None, Remote+1
	if s.Waiting() > len(state.retries) {
		task, distance = c.nearest(s, m)
	}
	for i := len(state.retries) - 1; i >= 0 && distance > Local; i-- {
		if d := c.distance(s, state.retries[i], m); d < distance {
			retry, task, distance = i, state.retries[i], d
		}
	}
	switch {
	case retry != None:
		state.retries = slices.Delete(state.retries, retry, retry+1)
	case s.Reads():
		state.started[task] = 1
	default:
		state.next++
	}
	return task, distance, retry != None
}

// nearest returns the task nearest to a machine, of those that have never started.
func (c *Cluster) nearest(s *Stage, m int) (int32, Distance) {
	state, replicas := s.more, int32(c.replicas())
	if !s.Reads() {
		return state.next, Local
	}
	if task := state.find(state.byMachine, uint32(m), uint32(len(c.all)), replicas); task != None {
		return task, Local
	}
	if racks := min(c.spec.Racks, len(c.all)); racks > 0 {
		if state.byRack == nil {
			state.byRack = c.index(&state.blocks, racks)
		}
		if task := state.find(state.byRack, uint32(m), uint32(racks), replicas); task != None {
			return task, InRack
		}
	}
	for state.started[state.next] != 0 {
		state.next++
	}
	return state.next, Remote
}
