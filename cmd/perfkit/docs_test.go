package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
)

var (
	codeBlock    = regexp.MustCompile("(?ms)^```(\\w*)(?: file=(\\S+))?\n(.*?)^```")
	promptLine   = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)$`)
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// manual returns the repository's root, and the path of each page within it.
func manual(t *testing.T) (root string, pages []string) {
	root, _ = filepath.Abs("../..")
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		found, err := fs.Glob(os.DirFS(root), pattern)
		if err != nil || len(found) == 0 {
			t.Fatalf("no page matches %s (%v)", pattern, err)
		}
		pages = append(pages, found...)
	}
	return root, pages
}

func readPage(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestDocs follows each page as a reader would, in a folder with a copy of the examples. It saves each block
// that is marked file=PATH, and runs the "$" lines of each console block.
func TestDocs(t *testing.T) {
	t.Parallel()
	notInShort(t)
	root, pages := manual(t)
	for _, page := range pages {
		t.Run(strings.ReplaceAll(strings.TrimPrefix(page, "docs/"), "/", "-"), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, asProcess)
			r.must(os.CopyFS(r.path("examples"), os.DirFS(filepath.Join(root, "examples"))))
			r.write("go.mod", "module docs\n\ngo 1.26.0\n")
			r.write("go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root))
			r.env = append(r.env, "PATH="+binDir+":"+os.Getenv("PATH"))
			for _, block := range codeBlock.FindAllStringSubmatch(readPage(t, filepath.Join(root, page)), -1) {
				language, file, content := block[1], block[2], block[3]
				if file != "" {
					r.write(file, content)
				}
				if language == "console" {
					r.runPrompts(content)
				}
			}
		})
	}
}

func (r *rig) runPrompts(session string) {
	for _, line := range promptLine.FindAllStringSubmatch(session, -1) {
		s := r.startProgram("sh", "-c", line[1])
		_ = s.Wait()
		if s.ProcessState.ExitCode() != exitDone && s.ProcessState.ExitCode() != exitAnswerNo {
			r.Fatalf("%s\n%s", line[1], s.output)
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	root, pages := manual(t)
	prose := func(path string) string { return codeBlock.ReplaceAllString(readPage(t, path), "") }
	for _, page := range pages {
		from := filepath.Join(root, page)
		for _, link := range relativeLink.FindAllStringSubmatch(prose(from), -1) {
			to, anchor := from, link[2]
			if link[1] != "" {
				to = filepath.Join(filepath.Dir(from), link[1])
			}
			_, err := os.Stat(to)
			if err != nil || anchor != "" && !slices.Contains(anchors(prose(to)), anchor) {
				t.Errorf("%s: broken link %s", page, link[0][1:])
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) []string {
	return list.Map(heading.FindAllStringSubmatch(page, -1), func(h []string) string {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
	})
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
