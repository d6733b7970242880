package main

import (
	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/profile"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:  "schema",
		Usage: "print a JSON Schema with which editors complete and check a spec",
		Description: `Save it beside a spec, and name it in the spec's first line. "perfkit init" does both.

    perfkit schema --output perfkit.schema.json
    # yaml-language-server: $schema=./perfkit.schema.json`,
		Flags:  []cli.Flag{outputFileFlag("")},
		Action: runSchema,
	}
}

func runSchema(c *cli.Context) error {
	path := c.String("output")
	switch {
	case c.Args().Present():
		return input.Errorf("schema takes no argument: to write a file, give -o %s", shellWord(c.Args().First()))
	case path == "":
		return profile.WriteSchema(c.App.Writer)
	}
	if err := store.Write(path, profile.WriteSchema); err != nil {
		return err
	}
	wrote(c, path, "")
	return nil
}
