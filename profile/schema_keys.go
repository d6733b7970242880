package profile

import (
	"math"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/profile/sampling"
)

// What the schema says of each key. A test holds the forms to what the decoders accept.

const (
	numberForm = `\+?[0-9._]+([eE][+-]?[0-9]+)?`
	sizeForm   = numberForm + ` ?([kKMGTP]i?)?(B|[Bb]ytes?)?|[0-9]+ ?(\^|\*\*|<<) ?[0-9]+`
	sizesForm  = `(` + sizeForm + `)(( ?\.\. ?|[, ]+)(` + sizeForm + `))*`
	unitForm   = `([nuµμm]?s(ec)?|secs|(nano|micro|milli)s|(nano|micro|milli)?seconds?|m|mins?|minutes?|hr?|hours?)`
	timeForm   = `(` + numberForm + ` ?` + unitForm + `)+`
	truthForm  = `true|false|yes|no|on|off`
)

func textValue() schema  { return typed("string", "number", "boolean") }
func truthValue() schema { return spelled(truthForm, "true or false").or("boolean") }
func countValue() schema { return spelled(`[1-9][0-9]*`, "a whole number").orWhole(1, maxCount) }
func timeValue() schema  { return spelled(timeForm, "a time with its unit, such as 250ms, 5s or 10min") }

func sizeValue() schema {
	return spelled(sizeForm, "a size such as 4096, 10k or 64Mi").orWhole(1, units.MaxSize)
}

func sizesValue(most float64, suffixForm string) schema {
	return spelled(sizesForm+suffixForm, "a range such as 1..4Ki, or a list such as [1, 4, 16]").orWhole(1, most).orList()
}

func priceValue() schema {
	return spelled(`\$?`+numberForm+` ?/ ?`+unitForm, "dollars for a unit of time, such as 0.144/h or 0.00002/s")
}

func commandValue() schema { return textValue().orList() }

func functionSchemas() map[string]schema {
	return map[string]schema{
		"name": textValue().about("The function's name in every file. The default is the folder's."),
		"sizes": sizesValue(units.MaxSize, "").about(
			"The sizes of input: MIN..MAX to sample, or a list to measure as given.", "1Ki..1Mi"),
		"params": mapOf(sizesValue(units.MaxSize, `(,? ?step ?(`+sizeForm+`))?`)).about(
			"In place of sizes, two to six parameters by name, each a list or a range such as 32..4Ki step 32."),
		"step": sizeValue().about("Sizes are multiples of this. The default is 1."),
		"work": spelled(`n( ?\^ ?[0-9.]+)?([ *]*log[ (]*n\)?)?`, "n, n^P or n log n").about(
			"How work grows with the size. Throughput is work / seconds. The default is n.", "n", "n^2", "n log n"),
		"objective": timeValue().about("The longest that a call may take. Plans are made to meet it.", "250ms"),
		"percentile": spelled(`[pP]?[0-9.]+ ?%?`, "a percentile such as 99").orBetween(1, 100).about(
			"The share of calls, in percent, that the objective holds for. The default is 95."),
		"budget": timeValue().about("Wall time to spend on each target. The default is 10min.", "10min"),
		"accuracy": spelled(numberForm+` ?%|0?\.[0-9]+`, "a share such as 3%").orBetween(0, 1).about(
			"The mean relative error at which measuring stops. The default is 3%.", "3%"),
		"build":   commandValue().about("Runs once in the spec's folder, untimed."),
		"prepare": commandValue().about("Runs once for each size on this machine, untimed, and fills {dir}."),
		"inputs": textValue().orList().about(
			"A folder, a pattern or a list of them. {input} is one of the files, and its size is its bytes."),
		"size_of":    commandValue().about("A command that prints the size of {input}, such as its pixels."),
		"trace":      textValue().about("A log of requests. The plan is made for the lowest total cost of that traffic."),
		"cold_start": timeValue().about("The time that a new instance takes to start, in place of the measured one."),
	}
}

func targetSchemas(t *targetDraft) map[string]schema {
	return map[string]schema{
		"command": commandValue().about("What to run, without a shell: a line, or a list of words. It may hold {size}, " +
			"{dir}, {input}, {port} and the name of any parameter or setting in braces."),
		"worker":      truthValue().about("The command stays up and answers a line of JSON for each call."),
		"timeout":     timeValue().about("For one call, a worker's start included. The default is 60s.", "60s"),
		"before_each": commandValue().about("Runs beside the function, untimed, before every call."),
		"build":       commandValue().about("Runs once for this target, after the function's build."),
		"warmup": spelled(sizeForm+"|"+timeForm, "a count of calls, or a time").orWhole(0, sampling.MaxRuns/2).about(
			"How long to warm up after each start: a count of calls, a time, or 0. By default it is found from the runs."),
		"env":     mapOf(textValue().or("null")).about("Variables to add. One with no value takes perfkit's own."),
		"workdir": textValue().about("Where the function starts. The default is the spec's folder, or an image's own."),
		"success_codes": spelled(`[0-9]+`, "an exit status").orWhole(0, math.MaxUint8).orList().about(
			"The exit statuses of a process that has worked. The default is 0 alone."),
		"price": priceValue().orMapping(rateKeys(new(pricing.Rates)), rateSchemas()).about(
			"What the target costs, in dollars, or a rate for each resource.", "0.10/h"),
		"vary": mapOf(textValue().orList()).about(
			"Settings and the values to try: cpus, memory or a placeholder of the command. Each combination is a target."),
		"items":     textValue().about("The requests that one call serves, so that costs are for one.", "{batch}"),
		"simulated": textValue().about("What stands in for the device. Results, plans and reports carry this label."),

		"http": typed("string", "boolean", "null").orMapping(t.httpKeys(new(harness.HTTP)), httpSchemas()).about(
			"The function is an HTTP server: the request to make, or its URL alone."),
		"lambda": truthValue().or("null").orMapping(lambdaKeys(new(harness.Lambda)), lambdaSchemas()).about(
			"The function speaks the Lambda Runtime API: true, or the event to send."),
		"start_timeout": timeValue().about("For a server or a Lambda to be ready. The default is the timeout."),
		"concurrency": sizesValue(harness.MaxConcurrency, "").about(
			"Calls in flight on one instance: MIN..MAX to sample, or a list. The default is one at a time.", "1..32"),

		"cpus": countValue().about("How many cores to pin to. It also sets thread counts. The default is all."),
		"cpuset": spelled(`[0-9][0-9, -]*`, "cores such as 2-3").orWhole(0, maxCount).orList().about(
			"The cores to use. With cpus, that many are chosen among them.", "0-1"),
		"memory": spelled(sizeForm, "an amount such as 512Mi or 2Gi").orWhole(leastMemory, units.MaxSize).about(
			"A run that holds more fails as out of memory. The default is no limit.", "512Mi"),
		"gpus": textValue().orList().about("A count, all, or a list of indexes or UUIDs.", "all"),
		"devices": typed("string").orList().orList().about(
			"Device nodes as PATH[:PATH INSIDE[:rwm]], or CDI names. An inner list holds the nodes of one card."),
		"device_counts": countValue().orList().about(
			"Makes a target for each count, with that many of the gpus or devices."),

		"image":      textValue().about("A container image to run in. It is pulled if the engine lacks it."),
		"dockerfile": textValue().about("Builds the image to run in, with this file's folder as the context.", "Dockerfile"),
		"host": textValue().about(
			"The Docker engine: ssh://user@box, tcp://box:2376 or a context's name. The default is the docker command's."),
		"mounts":       typed("string").orList().about("Paths of the engine's host, as SOURCE:DESTINATION[:ro]."),
		"network":      textValue().about("The container's network: true, or a name. The default is none."),
		"runtime":      textValue().about("The container runtime, as in docker run."),
		"capabilities": textValue().orList().about("Linux capabilities to add to the container."),
		"ulimits": mapOf(spelled(`unlimited|-1|`+sizeForm, "a number, or unlimited").orWhole(-1, units.MaxSize)).about(
			"Limits by name, such as memlock. Each sets both the soft and the hard limit."),
		"shm_size":   sizeValue().about("The size of the container's /dev/shm.", "1Gi"),
		"privileged": truthValue().about("Runs the container with every privilege, as in docker run."),
		"user":       textValue().about("USER[:GROUP], in place of the image's."),
		"group_add":  textValue().orList().about("More groups for the container's user, such as a device's."),
		"entrypoint": truthValue().about("With false, the image is treated as if it had no entry point."),

		"slurm": mapping(slurmKeys(new(harness.Slurm)), slurmSchemas()).or("null").about(
			"Runs the target as a Slurm job, with these options."),
		"launcher": commandValue().about("A prefix that runs a command elsewhere with its stdin attached.", "ssh box"),
	}
}

func rateSchemas() map[string]schema {
	return map[string]schema{
		"base": priceValue().about("What an instance costs whatever its resources."),
		"cpu":  priceValue().about("The price of one core.", "0.04/h"),
		"gib":  priceValue().about("The price of one GiB of memory.", "0.005/h"),
		"gpu":  priceValue().about("The price of one GPU."),
	}
}

func httpSchemas() map[string]schema {
	return map[string]schema{
		"url":       typed("string").about("What to call. A path alone is at http://127.0.0.1:{port}.", "/work?n={size}"),
		"body":      textValue().about("Text to send. Put quotes around JSON."),
		"body_file": textValue().about("A file on this machine to send.", "{input}"),
		"method":    typed("string").about("The default is GET or, with a body, POST.", "GET", "POST", "PUT"),
		"headers":   mapOf(textValue()).about("Names and values. $NAME is a variable of perfkit's environment."),
		"ready": typed("string").about(
			"A path that answers GET with 2xx once the server is ready. By default an open port counts.", "/health"),
		"server_timing": textValue().about("The metric in the reply's Server-Timing header that is the call's time."),
	}
}

func lambdaSchemas() map[string]schema {
	return map[string]schema{
		"event":      textValue().about("The event as JSON, in quotes. It may hold placeholders such as {size}."),
		"event_file": textValue().about("A file on this machine that holds the event."),
	}
}

func slurmSchemas() map[string]schema {
	return map[string]schema{
		"partition":     textValue().about("The partition to run in."),
		"gres":          textValue().about("Generic resources, as for srun.", "gpu:1"),
		"constraint":    textValue().about("Features that the node must have."),
		"account":       textValue().about("The account to charge."),
		"qos":           textValue().about("The job's quality of service."),
		"nodelist":      textValue().about("The nodes to run on."),
		"exclusive":     truthValue().about("Takes the whole node. It needs cpus."),
		"time":          timeValue().about("The job's time limit, which should exceed the budget.", "1h"),
		"queue_timeout": timeValue().about("How long the job may wait to start. The default is 1h."),
		"container": schema{Enum: []string{harness.Pyxis, harness.Apptainer}}.about(
			"What runs the image. By default a name that ends in .sif or holds :// goes to Apptainer."),
		"args": commandValue().about("More options for srun."),
	}
}
