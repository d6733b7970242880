package main

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/perfkit/perfkit/internal/needs"
)

func TestTheRecipeForAPullRequestGate(t *testing.T) {
	t.Parallel()
	needs.Program(t, "git", "git")
	r := newRig(t, asProcess)
	page, err := os.ReadFile("../../docs/guides/gate-a-pull-request.md")
	r.must(err)
	recipe := regexp.MustCompile("(?s)Add the gate.*?```sh\n(.*?)```").FindSubmatch(page)[1]
	r.env = append(r.env, "PATH="+binDir+":"+os.Getenv("PATH"), "BASE=HEAD^", "GIT_CONFIG_GLOBAL=/dev/null")
	// The function reports a made-up time, so that the answer does not depend on the machine.
	commit := func(sizes string, percent int) {
		r.write("myfunction/perfkit.yaml", "sizes: "+sizes+"\nbuild: cp source.sh built.sh\ncommand: sh built.sh {size}\n")
		r.write("myfunction/source.sh", fmt.Sprintf("echo \"perfkit: seconds=$(($1 * %d))\"\n", percent))
		r.finish(r.startProgram("sh", "-ec", "git init -q; git add myfunction/*.yaml myfunction/source.sh; "+
			"git -c user.name=a -c user.email=a@example.com commit -qm change"), exitDone)
	}
	gate := func(status int, want string) {
		r.finish(r.startProgram("sh", "-ec", string(recipe)), status)
		comment, _ := os.ReadFile(r.path("comment.md"))
		r.expect(string(comment), want)
	}
	commit("1..100", 100)
	commit("1..100", 102)
	gate(exitDone, `^\*\*No change`)
	commit("1..100", 120)
	gate(exitAnswerNo, `slower \| \+18%`)
	commit("1..10", 120)
	gate(exitAnswerNo, `^\*\*Incomplete`)
}
