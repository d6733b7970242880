package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write a working spec to start from",
		ArgsUsage: "[DIR]",
		Description: `Writes DIR/perfkit.yaml. Its comments show what to change. It measures gzip or, beside a
Dockerfile that has EXPOSE or builds on a Lambda image, that service.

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
