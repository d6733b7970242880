// Package tuning is the table of the constants that shape cleaned runs, models, the choice of sizes and plans.
//
// The variables were chosen on measured curves by `go run ./bench/accuracy -tune`, which alone assigns to them,
// and which reports how constants chosen without one source of curves do on that source. The constants are judgements
// that such curves cannot make. Limits, shares of the budget and the thresholds of wording stay beside their code.
//
// A curve's scale is how far a point typically lies from the line through its neighbours.
package tuning

// The kernel: how a curve departs from its trend.
var (
	Jitter      = 0.42 // the usual deviation of what is particular to one size, in scales
	Walk        = 0.72 // that of a random walk over one gap, in scales
	Bend        = 0.5  // that of a drifting slope, in roots of the scale
	BendLength  = 2.0  // the distance in log size over which such a slope fades
	KernelRatio = 2.0  // between the deviations that a fit tries, since curves differ in which part leads
)

// Where a curve is ragged.
var (
	Reach    = 1.0  // how many neighbours tell a size's roughness, among 16 sizes; it grows as the root of their number
	Evenness = 0.35 // the weight, in points, of the prior that roughness is the same everywhere
	Siblings = 1.0  // the power of the other targets' roughness that is expected at the same size
	Step     = 2.0  // a jump must pass this many variances, times the log of the number of sizes, to be a step
	Odd      = 2.0  // the same for one size that is off by itself
	Fall     = 2.0  // the factor on both for a change downwards, since time seldom falls
	Trust    = 0.8  // the power of the estimated doubt that is believed
	Widen    = 1.1  // the factor on the doubt between sizes: the least that makes the interval hold
)

// The trend.
var (
	Sharpness   = 4.0  // of the tightest knee tried, as when time is the longer of two parts and not their sum
	NearlyWhole = 0.03 // the deviation of an exponent that is taken to be 1, 2 or 3
	FreePower   = 0.17 // the odds of any other exponent, against one of those
	PowerVotes  = 2.0  // the power of the other targets' votes on the exponent
)

// Alignment.
var (
	RemainderOdds  = 0.015 // that sizes which a unit does not divide take longer, against no effect
	Penalty        = 2.0   // by how much they do, in scales
	BellWidth      = 0.36  // the share of the log sizes over which they do, if not at all sizes
	TileOdds       = 0.03  // that work is rounded up to a unit, against no effect
	Padding        = 0.5   // the share of the time that is so rounded
	AlignmentVotes = 0.69  // the odds that each other target with the same alignment adds
	Faint          = 0.17  // an alignment with a lower probability is left out
)

// Which runs are slow, and which of those are dropped.
const (
	ApartDeviations = 5.5  // a slow run is so far above a base time, which lies up to 1.3 deviations below the centre
	ApartFactor     = 1.1  // and at least so many times as long, since a smaller delay changes no plan
	DropFactor      = 1.5  // a run nearer than this is never dropped
	LonePeak        = 4    // a size's only run is a spike at so many times its neighbours' line, which sawteeth stay below
	LoneFirst       = 10   // the same at the smallest size, where a curve often falls
	AccidentShare   = 0.05 // of runs may be slow by accident,
	MostAccidents   = 2.5  // and about so many in all
	ClosestDelays   = 0.05 // delays are not taken to be more alike than this, or any two would prove a habit
	Recurrence      = 10   // the log likelihood ratio at which slow runs are a habit
	CommonShare     = 0.2  // three or more slow runs that make up this share are one anyway
	ModesApart      = 5    // times the delay: so far from the others, slow runs are of another kind
	CutPenalty      = 6    // the log likelihood that splits a share between sizes: chance does so in one curve of 100
)

// Noise, and what it adds to a plan's bound.
const (
	SteadyNoise = 16 // the degrees of freedom that noise is pooled to, which give it to within a fifth
	NoiseReach  = 2  // the distance in log size over which repeats lose weight for other sizes
	// Noise that no repeats have shown is at most NoiseOverCalm times the jitter where the curve is calmest. Between
	// sizes it counts Unheard times, since a fit follows part of it. With one run a size and nothing but
	// noise, these make the interval hold 85% of runs or more.
	NoiseOverCalm = 1.5
	Unheard       = 4
	FewRuns       = 3    // no size's mean rests on fewer runs, with its neighbours; any more doubt is raggedness
	Sure          = 2.05 // the deviations of such a mean that a bound allows for: 98%
)

// What a fit cannot see.
const (
	UsualScale    = 0.1         // stands in for the scale of two or three sizes
	UsualVariance = 0.05 * 0.05 // the doubt that Trust draws others towards: about the median error
	SlopeChange   = 0.15        // the deviation of the exponent beyond the measured sizes, where a cache may run out
	DeclaredWork  = 20          // the odds of the exponent that the user gave, against a whole one
)

// When a curve is given another form.
const (
	ExactFormula      = 1e-3 // residuals below this are as good as none
	LoosestFormula    = 0.1  // a formula that is further off explains nothing, even if the flexible curve is no better
	ParameterPenalty  = 8    // in twice the log likelihood: noise must not pass for growth
	FormulaDistance   = 1    // how many of its own deviations the flexible curve may be from a formula that replaces it
	BeyondDoubt       = 0.9  // an alignment so probable is taken out, to look for another beneath it
	MostAlignments    = 4    // times
	Stretches         = 3    // time may be exponential if it rises by a factor of e so many times over,
	Steep             = 3.5  // more steeply than this power,
	Steady            = 2    // at rates within this factor of each other, which no cliff does
	ExponentialMargin = 2    // it is, if that gains so much log likelihood,
	SteepestPower     = 10   // or a power would be steeper than any algorithm's in use
	Scatter           = 0.25 // the deviation of log time among like sizes at which size does not explain time,
	ScatterSizes      = 10   // given so many sizes
	CliffFactor       = 1.25 // a step is reported as a cliff from this factor,
	CliffDeviations   = 4    // if it is so many deviations high
)

// What a run is worth.
const (
	LeastPay     = 0.3  // the share of the accuracy that a run as costly as the largest size must remove from the error
	NewSize      = 2    // times a repeat's gain: a repeat needs no new input, and shows a slow mode for what it is
	WideGap      = 0.9  // a gap in log size that can hide a hump, a little over a doubling,
	MostWideGaps = 24   // unless the range has more such gaps
	Unsure       = 4    // times the accuracy: with so much doubt a wide gap is measured whatever it costs
	NarrowCliff  = 0.05 // the gap in log size that a cliff is narrowed to,
	CliffCost    = 0.1  // where a run takes at most this share of the largest size's time
)

// Several parameters. These are round values, tried on published timings of GPU kernels.
// No figure in the docs uses those.
const (
	SurfaceGradient = 0.05 // a term joins a sum if it is so correlated with what is left
	SurfacePenalty  = 2    // on each unusual factor of a term, in mean log errors of its sum,
	MostPenalty     = 0.25 // but no more than this
	SurfaceTemper   = 10   // the difference in information criterion that makes a sum e times less likely
	ParamLength     = 3    // the distance in a log parameter over which residuals are usually alike,
	TrendLength     = 2    // and that in the log of the trend
	PlaneLength     = 6    // the former for what a plane leaves
	SurfaceJitter   = 0.3  // the usual deviation of what is particular to one point, in that of all residuals
	PlaneWeight     = 1.5  // the odds of the plane, whose errors on points left out flatter it less than a trend's do
	KernelPooling   = 0.6  // how far a target's kernel is drawn to the mean of its function's targets
	SurfaceEvenness = 0.5  // the weight, in points, of the prior that roughness is the same everywhere
	HeightReach     = 0.5  // the distance in height over which a point's surprise fades; in a log parameter it is 1
	OddPoint        = 4    // a point that is missed by more than so many variances counts for less
)

// Where to measure among several parameters. These were chosen on the made-up surfaces of `go run ./bench/surfaces`.
const (
	LeastPointPay = 0.01 // as LeastPay, for a run as costly as the costliest point
	FreeRun       = 0.02 // a run's cost counts as at least this share of that
	Thrift        = 0.5  // the power of its cost by which a run's gain is divided
)

// PlainlyBeaten is the deviations of each model's doubt by which one combination of settings must trail another.
const PlainlyBeaten = 2.5

// When two targets are too close for a plan to change between them.
const (
	Tie        = 0.02 // a difference in cost that a rerun could reverse
	Indistinct = 0.5  // the same as a share of the models' doubt about the difference, over one octave of sizes
)
