package compare_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/compare"
)

func ExampleModels() {
	measure := func(slowFrom int64) []*model.Model {
		curve := datasets.Curve{Function: "sort", Target: "cpu"}
		for size := int64(1); size <= 1024; size *= 2 {
			for _, seconds := range []float64{0.99, 1, 1.01} {
				if size >= slowFrom {
					seconds *= 1.2
				}
				curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Seconds: seconds * float64(size)})
			}
		}
		set, err := model.Fit([]datasets.Curve{curve}, model.Options{})
		if err != nil {
			log.Fatal(err)
		}
		return set.Models
	}

	result, err := compare.Models(measure(9999), measure(128), compare.DefaultThreshold)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range result.Curves[0].Changes {
		fmt.Printf("%.0f%% %s from size %d to %d\n", 100*c.Change, c.Kind, c.Min, c.Max)
	}
	// Output: 20% slower from size 128 to 1024
}
