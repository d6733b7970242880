package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/internal/terminal"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	promptLine   = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)$`)
	relativeLink = regexp.MustCompile(`\]\(([^):#]+)[^):]*\)`)
)

// TestDocs runs each page's "$" lines in order, in a folder with a copy of the examples, and follows its links.
func TestDocs(t *testing.T) {
	t.Parallel()
	root, _ := filepath.Abs("../..")
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, asProcess)
			text, err := os.ReadFile(page)
			r.must(err)
			for _, link := range relativeLink.FindAllStringSubmatch(string(text), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
					t.Errorf("broken link to %s", link[1])
				}
			}
			notInShort(t)
			r.must(os.CopyFS(r.path("examples"), os.DirFS(filepath.Join(root, "examples"))))
			r.write("go.mod", "module docs\n\ngo 1.26.0\n")
			r.write("go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root))
			r.env = append(r.env, "PATH="+binDir+":"+os.Getenv("PATH"))
			for _, block := range consoleBlock.FindAllStringSubmatch(string(text), -1) {
				for _, line := range promptLine.FindAllStringSubmatch(block[1], -1) {
					s := r.startProgram("sh", "-c", line[1])
					_ = s.Wait()
					if s.ProcessState.ExitCode() != exitDone && s.ProcessState.ExitCode() != exitAnswerNo {
						t.Fatalf("%s\n%s", line[1], s.output)
					}
				}
			}
		})
	}
}

func TestHelpHasAnExampleAndFits(t *testing.T) {
	t.Parallel()
	for _, name := range append(commandNames(newApp(io.Discard, io.Discard)), "help") {
		args := []string{name, "--help"}
		if name == "help" {
			args = args[:1]
		}
		help, err := exec.Command(binary(), args...).Output()
		example := regexp.MustCompile(`(?m)^\s+(eval "\$\()?perfkit ` + name + ` [^-[]|perfkit ` + name + ` --`)
		if err != nil || name != "help" && !example.Match(help) {
			t.Errorf("%s: no example (%v)", name, err)
		}
		for line := range strings.SplitSeq(string(help), "\n") {
			if width := len([]rune(line)); width > terminal.Width {
				t.Errorf("%s: %d columns: %s", name, width, line)
			}
		}
	}
}
