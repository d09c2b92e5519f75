package ec2

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsec2 "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

// startMoto returns the endpoint of a moto_server that ends with the test.
func startMoto(t *testing.T) string {
	program := os.Getenv("SCORIA_MOTO_SERVER")
	if program == "" {
		t.Skip(`"make test-ec2" runs this`)
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "moto.log"))
	must(err)
	defer log.Close()
	server := exec.Command(program, "-H", "127.0.0.1", "-p", "0")
	server.Stdout, server.Stderr = log, log
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := server.Start(); err != nil {
		t.Fatalf("%v; the Makefile says how to install moto", err)
	}
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() { _ = server.Process.Kill(); <-ended })

	listening := regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\D`)
	for deadline := time.After(time.Minute); ; {
		text, _ := os.ReadFile(log.Name())
		if match := listening.FindSubmatch(text); match != nil {
			return string(match[1])
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		text, _ = os.ReadFile(log.Name())
		t.Fatalf("moto is not listening:\n%s", text)
	}
}

// account is a moto server with a launch template and a subnet.
type account struct {
	*client
	endpoint, template, subnet string
}

const motoZone = "us-east-1b"

func newAccount(t *testing.T) account {
	a := account{endpoint: startMoto(t)}
	var err error
	a.client, err = connect(t.Context(), newRequest(a.endpoint, provider.List), testPace)
	must(err)
	images, err := a.ec2.DescribeImages(t.Context(), &awsec2.DescribeImagesInput{})
	must(err)
	template, err := a.ec2.CreateLaunchTemplate(t.Context(), &awsec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("workers"),
		LaunchTemplateData: &types.RequestLaunchTemplateData{ImageId: images.Images[0].ImageId},
	})
	must(err)
	subnets, err := a.ec2.DescribeSubnets(t.Context(), &awsec2.DescribeSubnetsInput{
		Filters: []types.Filter{filter("availability-zone", motoZone)},
	})
	must(err)
	a.template = *template.LaunchTemplate.LaunchTemplateId
	a.subnet = *subnets.Subnets[0].SubnetId
	return a
}

func (a account) wantListed(t *testing.T, want ...provider.Host) {
	t.Helper()
	want = slices.SortedFunc(slices.Values(want), func(a, b provider.Host) int {
		return strings.Compare(a.Instance, b.Instance)
	})
	if got := ask(t, newRequest(a.endpoint, provider.List)); !slices.Equal(got, want) {
		t.Fatalf("listed %v; want %v", got, want)
	}
}

func (a account) terminateAll(t *testing.T, hosts ...provider.Host) {
	t.Helper()
	wantEnded(t, ask(t, newRequest(a.endpoint, provider.Terminate, hosts...)))
}

func TestAgainstMoto(t *testing.T) {
	a := newAccount(t)
	t.Run("on demand", func(t *testing.T) { a.testLife(t, "a", false) })
	t.Run("spot", func(t *testing.T) { a.testLife(t, "b", true) })

	t.Run("cut off before the tags", func(t *testing.T) {
		request := newLaunch(a.endpoint, "c", 2)
		ids, _, err := a.createFleet(t.Context(), request)
		must(err)
		a.wantListed(t, provider.Host{ID: "c0", Instance: ids[0]}, provider.Host{ID: "c0", Instance: ids[1]})
		hosts := ask(t, request)
		a.wantListed(t, hosts...)

		_, _, err = a.createFleet(t.Context(), newLaunch(a.endpoint, "d", 2))
		must(err)
		a.terminateAll(t, provider.Host{ID: "d0"}, provider.Host{ID: "c0"})
		a.wantListed(t, hosts[1])
		a.terminateAll(t, hosts...)
	})

	t.Run("no such template", func(t *testing.T) {
		request := newLaunch(a.endpoint, "e", 2)
		request.Settings[templateKey] = "missing"
		wantErrors(t, ask(t, request), "InvalidLaunchTemplateName", false)
		a.wantListed(t)
	})
}

func (a account) testLife(t *testing.T, batch string, spot bool) {
	request := newLaunch(a.endpoint, batch, 3)
	request.Batch.Spot = spot
	request.Batch.Zone = motoZone
	request.Settings[templateKey], request.Settings[tagsKey] = a.template, "team=eda"
	request.Settings[subnetsKey] = "us-east-1a:subnet-0 " + motoZone + ":" + a.subnet
	hosts := ask(t, request)
	if again := ask(t, request); !slices.Equal(hosts, again) {
		t.Errorf("launched %v, then %v", hosts, again)
	}
	a.wantListed(t, hosts...)

	for i, host := range request.Hosts {
		described, err := a.ec2.DescribeInstances(t.Context(),
			&awsec2.DescribeInstancesInput{InstanceIds: []string{hosts[i].Instance}})
		must(err)
		got := described.Reservations[0].Instances[0]
		if got.InstanceType != "c5.xlarge" || aws.ToString(got.SubnetId) != a.subnet ||
			(got.InstanceLifecycle == "spot") != spot {
			t.Errorf("%s is a %s in %s, with the lifecycle %q", host.ID, got.InstanceType, aws.ToString(got.SubnetId),
				got.InstanceLifecycle)
		}
		tags := instanceOf(got).tags
		if tags.Token() != host.Token || tags[tag.Host] != host.Name || tags[tag.Master] != request.Batch.Master ||
			tags["team"] != "eda" {
			t.Errorf("%s has the tags %v", host.ID, tags)
		}
	}

	_, err := a.ec2.StopInstances(t.Context(), &awsec2.StopInstancesInput{InstanceIds: []string{hosts[0].Instance}})
	must(err)
	a.wantListed(t, hosts...)
	a.terminateAll(t, provider.Host{ID: hosts[0].ID}, hosts[1],
		provider.Host{ID: "gone", Instance: "i-0123456789abcdef0"})
	a.wantListed(t, hosts[2])
	a.terminateAll(t, hosts...)
	a.wantListed(t)
}
