package main

import (
	_ "embed"
	"io"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/profile"
)

//go:embed starter.yaml
var starterSpec string

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write a working spec to start from",
		ArgsUsage: "[DIR]",
		Description: `Writes DIR/perfkit.yaml. It measures gzip, and its comments show what to change.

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
	path := filepath.Join(dir, profile.SpecFile)
	if isFile(path) {
		return input.At(path, 0, "it already exists: edit it, or name another folder")
	}
	err = store.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, starterSpec)
		return err
	})
	if err != nil {
		return err
	}
	wrote(c, path, "perfkit run "+shellWord(dir))
	return printResult(c, struct {
		Spec string `json:"spec"`
	}{path}, func(io.Writer) error { return nil })
}
