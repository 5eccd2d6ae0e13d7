package manifests_test

import (
	"fmt"
	"log"

	"reprise/manifests"
)

func Example() {
	data, err := manifests.Encode(&manifests.Grader{Name: "swebench-5", Revision: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(data))

	var grader manifests.Grader
	if err := manifests.Decode(data, &grader); err != nil {
		log.Fatal(err)
	}
	fmt.Println(grader.Name)
	// Output:
	// {"format":"reprise.grader","name":"swebench-5","revision":1,"version":1}
	// swebench-5
}

func ExampleRun_ResultsDigest() {
	run := manifests.Run{Results: []manifests.Result{
		{Trial: manifests.Trial{InstanceID: "flask-5014", Attempt: 1}, Outcome: manifests.InfraError},
	}}
	_, err := run.ResultsDigest()
	fmt.Println(err)
	// Output: flask-5014 ended in an infra_error
}
