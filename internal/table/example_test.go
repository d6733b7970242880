package table_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/internal/table"
)

func Example() {
	saved := "\ufeffTimings of 3 May;;\r\n;;\r\nMachine;Size;Time (ms)\r\ngpu;1.024;0,25\r\ncpu;4Ki;1.200,5\r\n"
	t, err := table.Read("timings.csv", []byte(saved))
	if err != nil {
		log.Fatal(err)
	}
	machine, size, time := t.Find("target", "machine"), t.Find("size"), t.Find("seconds", "time")
	err = t.Each(func(row table.Row) error {
		n, err := row.Size(size)
		if err != nil {
			return err
		}
		seconds, err := row.Seconds(time, 0)
		fmt.Println(row.Line, row.Text(machine), n, seconds)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 4 gpu 1024 0.00025
	// 5 cpu 4096 1.2005
}
