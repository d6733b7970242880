package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/perfkit/perfkit/datasets"
)

// Every secret here is made up, and begins with FAKE.

func (r *rig) expectNoSecret(what, text string) {
	r.Helper()
	if found := regexp.MustCompile(`.{0,60}FAKE\w*`).FindString(text); found != "" {
		r.Errorf("%s holds %q", what, found)
	}
}

// stored is all that the results say, which their compression would hide.
func (r *rig) stored() string {
	var text strings.Builder
	for _, curve := range r.curves() {
		fmt.Fprintln(&text, curve.Setup.Provenance)
		for _, sample := range curve.Samples {
			fmt.Fprintln(&text, sample.Detail.Cause)
		}
	}
	return text.String()
}

func TestNoFileOfARunHoldsASecret(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.env = append(r.env, "DB_PASSWORD=FAKEinherited", "DATABASE_URL=postgres://me:FAKEurl@db/x")
	r.write("f/f.sh", `[ $1 -lt 4 ] && echo perfkit: seconds=0.$1 && exit
echo "refused $API_KEY $DB_PASSWORD $DATABASE_URL ${2#*=} $4 ${6##* }" >&2; exit 1`)
	r.write("f/perfkit.yaml", `sizes: [1, 2, 3, 4]
objective: 1s
env: {API_KEY: FAKEenv}
command: |
  sh f.sh {size} --token=FAKEflag --password 'FAKEtwo FAKEwords' -H 'Authorization: Bearer FAKEheader'`)
	s := r.start("run", "f", "-o", ".")
	_ = s.Wait()
	r.expectNoSecret("the output", s.output.String())
	r.expectNoSecret("the results", r.stored())
	r.expect(r.stored(), `--token=\*\*\* --password '\*\*\*' -H 'Authorization: Bearer \*\*\*'`,
		`refused \$API_KEY \$DB_PASSWORD postgres://me:\*\*\*@db/x \*\*\* \*\*\* \*\*\*`)
	r.must(filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); entry.Name() == "f" {
			return fs.SkipDir
		} else if err == nil {
			r.expectNoSecret(path, string(content))
		}
		return err
	}))
}

func TestUntimedStepsAndLaunchersShowNoSecret(t *testing.T) {
	notInShort(t)
	t.Parallel()
	const failing = `sh -c 'echo "denied: $DB_PASSWORD $2" >&2; exit 1' {size} --token FAKEflag`
	for _, key := range []string{"build", "prepare", "before_each", "launcher"} {
		r := newRig(t, asProcess)
		r.env = append(r.env, "DB_PASSWORD=FAKEinherited")
		r.spec(false, "", "sizes: [1]\n"+key+": |\n  "+failing)
		output := r.perfkit(1, "profile")
		r.expect(output, `denied: \$DB_PASSWORD \*\*\*`)
		r.expectNoSecret(key, output)
	}
}

func TestASecretThatOnlyTheFunctionsMachineHasIsMasked(t *testing.T) {
	notInShort(t)
	check := func(r *rig) {
		r.expectNoSecret("the output", r.perfkit(0, "profile"))
		r.expect(r.stored(), `boom at 2 \$TOKEN`)
	}
	onEngines(t, "ENV", func(r *rig) {
		r.write("Dockerfile", "FROM scratch\nCOPY fn /fn\nENV TOKEN=FAKEimage")
		r.write("perfkit.yaml", "sizes: [1, 2]\ndockerfile: Dockerfile\ncommand: /fn -report 1 -crash-above 1")
		check(r)
		r.write("Dockerfile", "FROM scratch\nENV TOKEN=FAKEimage\nCOPY missing /")
		r.expectNoSecret("a failed build", r.perfkit(1, "profile", "--force"))
	})
	r := newRig(t, asProcess)
	r.write("login", `export TOKEN=FAKEremote; exec "$@"`)
	r.spec(true, "-report 1 -crash-above 1", "sizes: [1, 2]\nlauncher: sh login")
	check(r)
}

func TestTheEndOfALongOutputHoldsNoHalfSecret(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.env = append(r.env, "TOKEN=begins"+strings.Repeat("FAKE", 10_000)+"ends")
	r.write("f.sh", `[ $1 = 1 ] && echo perfkit: seconds=1 && exit; printf '%s, then %.30s' $TOKEN $TOKEN >&2; exit 1`)
	r.perfkit(0, "profile", "--sizes", "1,2", "--", "sh", "f.sh")
	r.expect(withStatus(r.curves()[0], datasets.Error)[0].Detail.Cause, `ends:\n\$TOKEN, then \$TOKEN$`)
}

// Whoever has the results and all of the spec but its secret must not be able to test a guess.
func TestAFingerprintChangesWithASecretAndConfirmsNoGuess(t *testing.T) {
	notInShort(t)
	t.Parallel()
	for _, keys := range []string{"env: {TOKEN: %s}", "before_each: true --token %s", "prepare: true --token %s"} {
		r := newRig(t, asProcess)
		fingerprint := func(user, value string) string {
			r.env = append(r.env, "XDG_CONFIG_HOME="+r.path("tmp/"+user), "HOME="+r.path("tmp/"+user))
			r.spec(false, "-report 1", "sizes: [1]\n"+fmt.Sprintf(keys, value))
			r.perfkit(0, "profile", "--force")
			return r.curves()[0].Setup.Provenance.Fingerprint
		}
		stored := fingerprint("owner", "FAKEone")
		if fingerprint("owner", "FAKEone") != stored || fingerprint("owner", "FAKEtwo") == stored {
			r.Errorf("%s: the owner's fingerprint does not follow the secret", keys)
		}
		if fingerprint("reader", "FAKEone") == stored {
			r.Errorf("%s: a right guess gives the stored fingerprint", keys)
		}
	}
}

func TestServeKeepsAFunctionsOutputFromClientsAndTheLog(t *testing.T) {
	t.Parallel()
	dir := echoFunction(t, `worker: true
env: {DB_PASSWORD: FAKEenv}
before_each: sh -c 'test {size} != 13 || { echo PRIVATE-step >&2; exit 1; }'
prepare: sh -c 'test {size} != 14 || { echo PRIVATE-prepare >&2; exit 1; }'
command: sh worker.sh`)
	const worker = `id=0
while read -r request; do
  id=$((id + 1)); echo "handling $request" >&2
  case $request in
    *crash*) echo "$DB_PASSWORD" >&2; exit 7;;
    *error*) echo '{"id":'$id',"error":"PRIVATE-error"}';;
    *nan*) echo '{"id":'$id',"seconds":NaN,"output":"PRIVATE-output"}';;
    *soon*) echo '{"id":'$id',"seconds":"PRIVATE-seconds"}';;
    *) echo '{"id":'$id'}';;
  esac
done`
	if err := os.WriteFile(filepath.Join(dir, "worker.sh"), []byte(worker), 0o600); err != nil {
		t.Fatal(err)
	}
	g := startGateway(t, dir, "", "--log", "calls.csv", "--max-instances", "1")
	g.expect(5, `"PRIVATE-input"`, http.StatusOK, "")
	var public string
	var forOperator []string
	for _, call := range []struct {
		size                   int64
		input, reason, details string
	}{
		{5, "crash", "exited with status 7", `PRIVATE-input.*\$DB_PASSWORD`},
		{5, "error", "replied with an error", "PRIVATE-error"},
		{5, "nan", "not valid JSON", "PRIVATE-output"},
		{5, "soon", "not a time", "PRIVATE-seconds"},
		{13, "", "`before_each` failed", "PRIVATE-step"},
		{14, "", "`prepare` failed", "PRIVATE-prepare"},
	} {
		_, _, body := g.call("echo", call.size, `"`+call.input+`"`)
		id := regexp.MustCompile(`"request_id":"(\w+)"`).FindStringSubmatch(body)
		if id == nil || !strings.Contains(body, call.reason) {
			t.Fatalf("want %q and an id, got %s", call.reason, body)
		}
		public, forOperator = public+body, append(forOperator, "request "+id[1]+": .*"+call.details)
	}
	g.stop(syscall.SIGTERM)
	log, _ := os.ReadFile(filepath.Join(dir, "calls.csv"))
	public += string(log)
	if strings.Contains(public, "PRIVATE") || !strings.Contains(string(log), "status 7") {
		t.Errorf("clients and the log got:\n%s", public)
	}
	r := &rig{T: t}
	r.expect(strings.Join(strings.Fields(g.stderr.String()), " "), forOperator...)
	r.expectNoSecret("the operator's output", g.stderr.String()+public)
}
