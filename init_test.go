package perfkit_test

import (
	"testing"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/profile"
)

func TestInitFitsTheDockerfile(t *testing.T) {
	t.Parallel()
	for dockerfile, want := range map[string]string{
		"FROM nginx\nEXPOSE 8080":                                                  "http://127.0.0.1:8080/",
		"\ufefffrom nginx\r\nexpose 53/udp \\\r\n  443 80/tcp\r\n":                 "http://127.0.0.1:80/",
		"ARG P=3000\nFROM node\nENV A=b PORT=\"$P\"\nEXPOSE ${PORT}":               "http://127.0.0.1:3000/",
		"FROM node\nENV PORT 5000\nEXPOSE $PORT":                                   "http://127.0.0.1:5000/",
		"FROM node\nEXPOSE ${PORT:-8000}":                                          "http://127.0.0.1:8000/",
		"FROM node\nEXPOSE $PORT":                                                  "http://127.0.0.1:{port}/",
		"FROM node AS base\nEXPOSE 81\nFROM go\nEXPOSE 82\nFROM --platform=x base": "http://127.0.0.1:81/",
		"FROM node AS dev\nEXPOSE 81\nFROM scratch\n# EXPOSE 82":                   "command",
		"FROM public.ecr.aws/lambda/python:3.13\nCMD [\"app.handler\"]":            "lambda",
	} {
		dir := t.TempDir()
		testkit.FileIn(t, dir, "Dockerfile", dockerfile)
		spec := testkit.Must(profile.Load(testkit.Must(perfkit.Init(dir))))
		got, target := "command", spec.Targets[0]
		if target.HTTP != nil {
			got = target.HTTP.URL
		} else if target.Lambda != nil {
			got = "lambda"
		}
		if err := spec.Check(); err != nil || got != want || target.InDocker() == (got == "command") {
			t.Errorf("%q: got %s (%v), want %s", dockerfile, got, err, want)
		}
	}
}
