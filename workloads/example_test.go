package workloads_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/vefkit/vefkit/workloads"
)

func Example() {
	spec, err := workloads.New("pattern")
	if err != nil {
		log.Fatal(err)
	}
	for key, value := range map[string]string{"pattern": "shift", "hosts": "3", "size": "2kB", "class": "1"} {
		if err := spec.Set(key, value); err != nil {
			log.Fatal(err)
		}
	}
	trace, report, err := spec.Generate(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer trace.Close()
	fmt.Println(report.Messages, "messages:")
	if err := trace.Encode(context.Background(), os.Stdout); err != nil {
		log.Print(err)
	}
	// Output:
	// 3 messages:
	// VEF3 3 3 1 0 0 0 1000
	// C0 0 1 2
	// 0 0 1 2000 0 0 -1
	// 1 1 2 2000 0 0 -1
	// 2 2 0 2000 0 0 -1
	// #@ annotations 2
	// #@ library none
	// #@ label 0-2 component="pattern" class=1
	// #@ end
}
