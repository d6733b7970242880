package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// capped runs a line of shell in which no process may take more than 500 MB for its data.
func (r *rig) capped(status int, line string) string {
	r.Helper()
	if runtime.GOOS != "linux" {
		r.Skip("it needs Linux's limit on data")
	}
	line = strings.ReplaceAll(line, "perfkit", binary())
	return r.finish(r.startProgram("sh", "-c", "ulimit -d 500000; "+line), status)
}

// bombCodec writes the same bytes for every page, whatever size the page's header states.
type bombCodec struct {
	compress.Codec
	packed []byte
}

func (b bombCodec) Encode(dst, _ []byte) ([]byte, error) { return append(dst[:0], b.packed...), nil }

func TestAParquetPageThatUnpacksToAGigabyteIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, _ = packer.Write(make([]byte, 1<<20))
	r.must(packer.Close())
	rows := []struct {
		Size    int64   `parquet:"size"`
		Seconds float64 `parquet:"seconds"`
	}{{1, 1}}
	codec := bombCodec{&parquet.Gzip, bytes.Repeat(member.Bytes(), 1024)}
	r.must(parquet.WriteFile(r.path("in.parquet"), rows, parquet.Compression(codec), parquet.DataPageVersion(1)))
	r.expect(r.capped(2, "perfkit fit in.parquet"), "in.parquet: .*does not unpack to the size that it states")
}

func TestAWrongLargeFileIsRefusedBeforeItIsLoaded(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("runs.csv", "size,seconds\n1,1\n2,2\n")
	r.perfkit(0, "fit", "runs.csv")
	models, err := os.ReadFile(r.path(modelsFile))
	r.must(err)
	starts := []string{"", "size,seconds\n", `{"results": [{"times": [`, string(models), string(models[:200])}
	for _, start := range starts {
		r.write("wrong", start)
		r.must(os.Truncate(r.path("wrong"), 2<<30))
		for _, line := range []string{
			"perfkit predict wrong --size 1", "perfkit segment wrong",
			"perfkit simulate wrong", "perfkit eet --plan wrong",
			"cat wrong | perfkit predict /dev/stdin --size 1", "cat wrong | perfkit simulate /dev/stdin",
		} {
			r.expect(r.capped(2, line), "^perfkit: .*(wrong|/dev/stdin): .*(large|not UTF-8 text)")
		}
	}
	r.expect(r.capped(2, `{ echo '{"models": ['; yes '{"a": 1},'; } | perfkit segment /dev/stdin`), "large file is not")
}

func TestLargeModelsStillOpen(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("runs.csv", "size,seconds\n1,1\n2,2\n")
	r.perfkit(0, "fit", "runs.csv")
	data, err := os.ReadFile(r.path(modelsFile))
	r.must(err)
	var set struct{ Models []json.RawMessage }
	r.must(json.Unmarshal(data, &set))
	var large bytes.Buffer // as another tool may save it, with the version last
	for i := 0; large.Len() < 20<<20; i++ {
		fmt.Fprintf(&large, "%s,", bytes.Replace(set.Models[0], []byte(`"runs"`), fmt.Appendf(nil, `"f%d"`, i), 1))
	}
	r.write("large.json", fmt.Sprintf("\ufeff{\"models\": [%s%s], \"version\": 1}\n", &large, set.Models[0]))
	r.write("own.json", fmt.Sprintf("{\"version\": 1, \"models\": [%s%s]}\n", &large, set.Models[0]))
	for _, line := range []string{
		"perfkit predict own.json", "perfkit predict large.json", "cat large.json | perfkit predict /dev/stdin",
	} {
		r.expect(r.capped(0, line+" --function runs --size 2 --json"), `"function": "runs"`)
	}
}
