package model_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
)

func ExampleFit() {
	curve := datasets.Curve{Function: "hash", Target: "cpu"}
	for size := int64(10); size <= 10_000_000; size *= 10 {
		curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Seconds: 0.002 + 1e-6*float64(size)})
	}
	set, err := model.Fit([]datasets.Curve{curve}, model.Options{})
	if err != nil {
		log.Fatal(err)
	}
	m := set.Models[0]
	fmt.Println(m.Formula)
	fmt.Printf("%.3f s\n", m.Predict(50_000).Seconds)
	// Output:
	// time = 2 ms + 1 µs × n
	// 0.052 s
}
