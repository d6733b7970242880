package simulation

// fcfs is one queue: a free machine takes the oldest task that it may run,
// and a new task takes the machine that has been idle longest.
type fcfs struct {
	cluster *Cluster
	classes *classes
	waiting backlog
}

func newFCFS(c *Cluster) (Policy, error) {
	return &fcfs{cluster: c, classes: newClasses(c, anywhere)}, nil
}

func (p *fcfs) Arrive(t *Task) {
	if machine := p.classes.anyIdle(p.cluster, t); machine != None {
		p.cluster.Start(t, machine)
	} else {
		p.waiting.add(p.classes, t)
	}
}

func (p *fcfs) Free(machine int, _ int32) {
	if next := p.waiting.oldest(p.classes, p.cluster.Kind(machine)); next != nil {
		startFirst(p.cluster, &next.Queue, machine)
	}
}
