package main

import "github.com/perfkit/perfkit"

// Short names for the files of a run.
const (
	resultsFile = perfkit.ResultsFile
	modelsFile  = perfkit.ModelsFile
	planFile    = perfkit.PlanFile
	eetFile     = perfkit.MatrixFile
	reportFile  = perfkit.ReportFile
)
