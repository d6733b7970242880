package pricing

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfkit/perfkit/internal/testkit"
)

func TestRead(t *testing.T) {
	t.Parallel()
	want := []Price{{Name: "cpu", USDPerHour: 0.072, MaxCount: new(4)},
		{Name: "gpu", USDPerHour: 1.8, BillingStepSeconds: new(0.1)}}
	for _, text := range []string{
		"machine,usd_per_hour,max_count,billing_step\ncpu,0.072,4,\ngpu,$1.80,,100ms\n",
		"\ufeffTarget;Max count;USD per second;Billing step (ms)\r\ncpu;4;0,00002;\r\ngpu;unlimited;0,0005;100\r\n",
		"Instance,vCPUs,Cost ($/month),Max,billing step\ncpu,2,52.56,4,\ngpu,8,$1.80/h,,0.1 s\n",
		"Task;cpu (ms);gpu (ms);Notes\nblur;5;1;\n\n" +
			"Price per hour;0,072;1,8;on demand\nMax count;4;;\nBilling step;;100 ms;\n",
		"task,machine,time,$/h,quota,billing_step\na,cpu,1,0.072,4,\nb,cpu,2,0.072,4,\na,gpu,1,1.8,,100ms\n",
	} {
		got, err := readFile(testkit.File(t, "prices.csv", text))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got.Prices, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
			t.Error(diff)
		}
	}
	const header = "machine,usd_per_hour\n"
	for want, text := range map[string]string{
		`no column is called "usd_per_hour"`:       "machine,cores\ncpu,1",
		"does not say for how long":                "machine,price\ncpu,1",
		"is not in dollars":                        "machine,€/h\ncpu,1",
		"are all prices":                           "machine,spot $/h,on-demand $/h\ncpu,1,2",
		`:3: "1x" in column "gpu"`:                 "task,cpu,gpu\nblur,1,2\n$/h,1,1x",
		":1: there are no prices":                  header,
		":2: the price of":                         header + "cpu,-1",
		":2: the cell":                             header + "cpu,",
		`:3: "cpu" already has a price, on line 2`: header + "cpu,1\ncpu,2",
		"no unit": "machine,usd_per_hour,billing_step\ncpu,1,100",
	} {
		_, err := readFile(testkit.File(t, "prices.csv", text))
		testkit.WantBadInput(t, err, want)
	}
}

func readFile(path string) (*List, error) { return Read(path, nil) }
