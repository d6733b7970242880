package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write a perfkit.yaml to start from",
		ArgsUsage: "[DIR]",
		Description: `It writes DIR/perfkit.yaml, with comments that show what to change. As written, the spec
measures gzip. If DIR has the Dockerfile of a web server or a Lambda function, it measures that instead.
A JSON Schema beside the spec lets editors complete and check it.

    perfkit init myfunction
    perfkit run myfunction`,
		Action: runInit,
	}
}

func runInit(c *cli.Context) error {
	dir, err := oneArgument(c, ".")
	if err != nil {
		return err
	}
	path, err := perfkit.Init(dir)
	if err != nil {
		return err
	}
	wrote(c, path, "perfkit run "+shellWord(dir))
	return printResult(c, struct {
		Spec string `json:"spec"`
	}{path}, func(io.Writer) error { return nil })
}
