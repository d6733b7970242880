package perfkit_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The linter sees only direct imports.
func TestComputingPackagesLinkNoFileFormats(t *testing.T) {
	t.Parallel()
	heavy := regexp.MustCompile(`(?m)^.*(excelize|yaml|parquet-go|docker).*$`)
	deps, err := exec.Command("go", "list", "-deps", "./clean", "./model/...", "./pricing", "./segment",
		"./eet", "./eet/sizing", "./profile/sampling",
		"./schedule/mapping/...", "./schedule/scaling", "./schedule/simulation").Output()
	if found := heavy.Find(deps); err != nil || found != nil {
		t.Errorf("they link %s (%v)", found, err)
	}
}

func TestNoAssignmentHidesInACondition(t *testing.T) {
	t.Parallel()
	files := token.NewFileSet()
	check := func(node ast.Node) bool {
		var first ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			first = node.Init
		case *ast.SwitchStmt:
			first = node.Init
		}
		if assignment, ok := first.(*ast.AssignStmt); first != nil && (!ok || assignment.Tok != token.DEFINE) {
			t.Errorf("%s: give this statement a line of its own", files.Position(first.Pos()))
		}
		return true
	}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, check)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
