package table

import (
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
)

// Role is what a reader wants of a column. A column takes a role when the user says so, or when it has one of
// the role's titles and holds a quantity that suits it.
type Role struct {
	Name string // as the user gives it

	titles   []string // best first; perfkit's own is the first
	firm     int      // how many of them mean nothing else in any table
	holds    Quantity
	many     bool // several columns may have it
	required bool
}

// newRole takes titles as one text. Those after a "|" are used only where the role is sought [Role.Loosely].
func newRole(name string, holds Quantity, titles string) Role {
	firm, loose, _ := strings.Cut(titles, "|")
	return Role{Name: name, holds: holds, titles: strings.Fields(firm + " " + loose), firm: len(strings.Fields(firm))}
}

const (
	labels  = Names | Numbers | Counts | IDs | Bytes | Dates
	amounts = Numbers | Counts | Bytes
	moments = Numbers | Times | Dates | Limits
)

// The roles of all the tables that perfkit reads.
var (
	Function = newRole("function", labels,
		"function task_type | benchmark kernel task algorithm operation op func fn test name")
	Target = newRole("target", labels,
		"target machine | machine_type instance_type device hardware backend platform host")
	Size = newRole("size", amounts,
		"size input_size request_size problem_size data_size | n bytes length len elements items")
	Time = newRole("time", Numbers|Times, "seconds time eet | duration elapsed elapsed_time runtime latency "+
		"execution_time exec_time real_time wall_time wall wall_clock mean mean_time average avg avg_time median t").
		several()
	By = newRole("by", labels, "batch batch_size dtype type precision impl implementation variant version mode "+
		"method compiler library config configuration dataset distribution").several()
	Status = newRole("status", labels,
		"status exit_code exit_status return_code exit | state outcome result success ok "+
			"status_code http_status http_code response_code")
	Failure    = newRole("error", labels|Spreads, "error err error_message error_msg exception")
	Unit       = newRole("unit", Names, "unit units time_unit")
	Rate       = newRole("rate", Rates, "").several()
	Work       = newRole("work", amounts|Rates, "")
	Iterations = newRole("iterations", amounts,
		"iterations iters loops calls invocations reps repeats repetitions runs trials samples")

	Memory = newRole("memory", amounts, "peak_bytes peak_memory peak_mem peak_rss max_rss peak_memory_usage "+
		"peak_memory_used max_memory_used max_memory_allocated peak_vram peak_gpu_memory")
	Energy = newRole("energy", Numbers|Others, "joules energy energy_joules energy_j energy_mj energy_kj energy_wh")

	Concurrency = newRole("concurrency", amounts, "concurrency in_flight")

	Task    = newRole("task", labels, "task_type task task_types tasks job job_type | type function")
	Machine = newRole("machine", labels,
		"machine target machine_type instance instance_type vm server hardware | name type")
	Share       = newRole("share", Numbers|Counts|Ratios, "share mix share_of_tasks | count weight")
	Probability = newRole("probability", Numbers|Ratios, "probability")
	Count       = newRole("count", Numbers|Counts|Ratios,
		"count counts requests calls invocations num_requests request_count frequency hits weight share")

	Price    = newRole("price", Money, "usd_per_hour")
	Currency = newRole("currency", Names, "currency")
	MaxCount = newRole("max_count", amounts,
		"max_count max_instances max_machines quota available | max limit")
	BillingStep = newRole("billing_step", Numbers|Times, "billing_step")

	Tasks    = newRole("tasks", amounts, "tasks")
	Makespan = newRole("makespan", Numbers|Times, "makespan_seconds makespan")

	Arrival  = newRole("arrival", moments, "arrival_time arrival timestamp start time")
	Deadline = newRole("deadline", moments, "deadline")
	User     = newRole("user", labels, "user")

	Job      = newRole("job", labels, "job job_id job_name")
	Stage    = newRole("stage", labels, "stage stage_id stage_name")
	After    = newRole("after", labels|Notes, "after depends_on parents")
	Duration = newRole("duration", Numbers|Times,
		"duration task_duration runtime run_time execution_time exec_time service_time")
	Estimate = newRole("estimate", Numbers|Times|Limits, "estimate estimated_time requested_time")
	TaskWork = newRole("task_work", amounts|Ratios, "work task_work")
	Priority = newRole("priority", amounts, "priority")

	Cluster     = newRole("cluster", labels, "cluster name")
	Machines    = newRole("machines", amounts, "machines nodes hosts count")
	MachineType = newRole("machine_type", labels, "machine_type type")
	Speed       = newRole("speed", Numbers|Ratios, "speed")
	Wait        = newRole("wait", Numbers|Times, "wait queue_wait")
	Grant       = newRole("grant", amounts, "grant")

	// Ignore is a role in every table: its columns get no other.
	Ignore = newRole("ignore", 0, "").several()
)

// Amount returns the role of a column that says how much there is of something with a name of the user's own.
func Amount(name string) Role { return newRole(name, amounts|Ratios, name) }

func (r Role) several() Role {
	r.many = true
	return r
}

// Loosely returns the role with the titles too that mean something else in other tables, as "name" and "n" do.
func (r Role) Loosely() Role {
	r.firm = len(r.titles)
	return r
}

// Required returns the role, sought loosely, for a table that is of no use without it.
func (r Role) Required() Role {
	r.required = true
	return r.Loosely()
}

// Preferring returns the role with one of its titles next in rank to perfkit's own.
func (r Role) Preferring(title string) Role {
	r.titles, r.firm = slices.Insert(slices.Clone(r.titles), 1, title), r.firm+1
	return r
}

// Titles returns what people call the role's column, best first.
func (r Role) Titles() []string { return slices.Clone(r.titles[:r.firm]) }

// IsTitle reports whether a column has one of the role's titles, whatever it holds.
func (r Role) IsTitle(c *Column) bool { return r.rank(c) >= 0 }

// rank orders the columns that have one of the role's titles, and is -1 for others.
// A title such as "function name" comes last.
func (r Role) rank(c *Column) int {
	if r.isParam() {
		return r.rankAsParam(c)
	}
	titles := list.Map(r.titles[:r.firm], Fold)
	if rank := c.rank(titles); rank >= 0 {
		return rank
	}
	stem, isName := strings.CutSuffix(Fold(c.Title), "name")
	if at := slices.Index(titles, stem); at >= 0 && isName && r.holds == labels {
		return 2*len(titles) + at
	}
	return -1
}

// suits reports whether the column holds what the role needs. Under perfkit's own title it always does, so
// that a bad cell is reported where it is.
func (r Role) suits(c *Column) bool {
	switch {
	case r.isParam(), len(r.titles) > 0 && Fold(c.Title) == Fold(r.titles[0]):
		return true
	case r.Name == MaxCount.Name:
		return c.Unit == "" && c.TitleTimeUnit() == 0 // "max (ms)" is no count
	case r.holds == labels && c.Holds(Numbers) && r.Name != By.Name:
		return c.HasText() || !c.HasFractions() // a column "kernel" of 0.25 and 0.45 holds no names
	case r.holds == labels && c.HasText():
		return c.TimeUnit() == 0
	}
	return c.Holds(r.holds) || c.Holds(Names) && r.holds&Times != 0
}
