package main

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryOptionThatALibraryNamesIsAFlag(t *testing.T) {
	t.Parallel()
	flags := map[string]bool{}
	for _, command := range newApp(io.Discard, io.Discard).Commands {
		for _, flag := range command.Flags {
			flags["--"+flag.Names()[0]] = true
		}
	}
	quoted, anyOption := regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`), regexp.MustCompile(`\w*Options\.[A-Z]\w*`)
	var named int
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, option := range anyOption.FindAllString(strings.Join(quoted.FindAllString(string(source), -1), ""), -1) {
			named++
			if flag := strings.Fields(withFlags(option))[0]; !flags[flag] {
				t.Errorf("%s: %s is printed as %s, which no command takes", path, option, flag)
			}
		}
		return err
	})
	if err != nil || named == 0 {
		t.Fatalf("found %d options (%v)", named, err)
	}
	if got := withFlags("JsonOptions.Serialize failed"); got != "JsonOptions.Serialize failed" {
		t.Errorf("a benchmark's name became %q", got)
	}
}
