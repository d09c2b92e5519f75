package api_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/scoria-sched/scoria/api"
)

// On a host of the cluster, the caller is known by the socket.
func Example() {
	ctx := context.Background()
	client := api.Local(api.SearchDirs()...)
	defer client.Close()
	receipt, err := client.Submit(ctx, api.Submission{
		Dir: "/tmp", Jobs: []api.JobRequest{{Command: "make check", Stdout: api.OutputFile{Path: "out.%J"}}},
	})
	if err != nil {
		log.Print(err)
		return
	}
	job, err := client.Await(ctx, receipt.Jobs[0].ID, api.Finished)
	fmt.Println(job.State, err)
}

// From anywhere else it takes a token. This prints the jobs that fail, from now on.
func ExampleClient_Follow() {
	client, err := api.Remote("https://head:8443", os.Getenv("TOKEN"), nil)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(client.Follow(context.Background(), "", func(t api.Transition) error {
		if t.To == api.Exited {
			fmt.Println(t.Job, "of", t.User, "has failed")
		}
		return nil
	}))
}

func ExampleClient_JobPage() {
	client := api.Local(api.SearchDirs()...)
	query := api.PageQuery{JobFilter: api.JobFilter{User: api.AllUsers}, States: []api.State{api.Exited}}
	for more := true; more; {
		page, err := client.JobPage(context.Background(), query)
		if err != nil {
			log.Fatal(err)
		}
		for _, summary := range page.Jobs {
			fmt.Println(summary.Job.ID, summary.Counts[api.Exited])
		}
		query.Before = page.Next
		more = page.Next != 0
	}
}
