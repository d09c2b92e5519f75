// Package regress makes up the jobs of a chip designer's regression. Each has its own name, directory, output file and
// seed, and reserves one of some amounts of memory.
package regress

import (
	"fmt"

	"github.com/scoria-sched/scoria/api"
)

// The amounts are in MB.
const amounts, amountStep = 20, 100

// Case is one job.
type Case struct {
	User          string
	Suite, Number int
}

// Dir has about 70 bytes.
func (c Case) Dir() api.Text {
	return api.Text(fmt.Sprintf("/proj/falcon/users/%s/regress/nightly_full/suite_%04d/case_%06d_rtl", c.User, c.Suite,
		c.Number))
}

// Variables returns those that differ from job to job.
func (c Case) Variables() []api.Text {
	return c.variablesIn(c.Dir())
}

func (c Case) variablesIn(dir api.Text) []api.Text {
	before := Case{c.User, c.Suite, c.Number - 1}
	seed := uint32(c.Suite<<20+c.Number) * 2654435761
	return []api.Text{"PWD=" + dir, "OLDPWD=" + before.Dir(), api.Text(fmt.Sprint("SEED=", seed))}
}

// Environment returns the job's whole: 100 variables, and 7 KB.
func (c Case) Environment() []api.Text {
	env := append(c.Variables(), api.Text("USER="+c.User), api.Text("HOME=/home/"+c.User), "PATH=/usr/bin:/bin")
	for i := len(env); i < 100; i++ {
		const tool = "TOOL_%d_HOME=/opt/tools/vendor-%[1]d/release/2026.09-sp2/linux-x86_64/gcc-13.2"
		env = append(env, api.Text(fmt.Sprintf(tool, i)))
	}
	return env
}

// Describe gives a request the job's name, output file and memory.
func (c Case) Describe(r *api.JobRequest) { c.describeIn(c.Dir(), r) }

func (c Case) describeIn(dir api.Text, r *api.JobRequest) {
	r.Name = api.Text(fmt.Sprintf("suite_%04d.case_%06d", c.Suite, c.Number))
	r.Stdout.Path = dir + "/sim.log"
	r.Resources = []api.Text{api.Text(fmt.Sprintf("rusage[mem=%dMB]", (1+c.Number%amounts)*amountStep))}
}

// DescribeInPack is Describe for a line of a pack, which must name its directory and variables too.
func (c Case) DescribeInPack(r *api.JobRequest) {
	r.WorkDir = c.Dir()
	r.SetEnv = c.variablesIn(r.WorkDir)
	c.describeIn(r.WorkDir, r)
}
