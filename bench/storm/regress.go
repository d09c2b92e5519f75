package storm

import (
	"fmt"

	"github.com/scoria-sched/scoria/api"
)

// A regression's jobs each have their own name, directory, output file and seed, and reserve one of some amounts of
// memory. The largest is less than a host has for a slot, so none keeps a slot empty.
const regressAmounts, regressAmountStep = 20, 100 // MB

// environment is about the size of a login shell's or, in a regression, of a chip designer's: 100 variables and 7 KB.
func (w *workload) environment(user string) []api.Text {
	env := []api.Text{api.Text("USER=" + user), api.Text("HOME=/home/" + user), "PATH=/usr/local/bin:/usr/bin:/bin"}
	tools, path := 40, "TOOL_%d_HOME=/opt/tools/vendor-%[1]d/release/linux-x86_64"
	if w.Regress {
		env = append(env, api.Text("PWD=/home/"+user), "OLDPWD=/", "SEED=0")
		tools, path = 94, "TOOL_%d_HOME=/opt/tools/vendor-%[1]d/release/2026.09-sp2/linux-x86_64/gcc-13.2"
	}
	for i := range tools {
		env = append(env, api.Text(fmt.Sprintf(path, i)))
	}
	return env
}

// regressDir has about 70 bytes.
func regressDir(b batch, element int) api.Text {
	return api.Text(fmt.Sprintf("/proj/falcon/users/%s/regress/nightly_full/suite_%04d/case_%06d_rtl", userName(b.user),
		b.number, element))
}

// personalise makes a batch's element a test of a regression.
func (w *workload) personalise(r *api.JobRequest, b batch, element int) {
	dir := regressDir(b, element)
	seed := uint32(w.Seed+uint64(b.number)<<20+uint64(element)) * 2654435761
	r.Name = api.Text(fmt.Sprintf("suite_%04d.case_%06d", b.number, element))
	r.WorkDir = dir
	r.Stdout.Path = dir + "/sim.log"
	r.SetEnv = []api.Text{"PWD=" + dir, "OLDPWD=" + regressDir(b, element-1), api.Text(fmt.Sprint("SEED=", seed))}
	r.Resources = []api.Text{api.Text(fmt.Sprintf("rusage[mem=%dMB]", (1+element%regressAmounts)*regressAmountStep))}
}
