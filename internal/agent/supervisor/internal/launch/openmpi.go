package launch

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/scoria-sched/scoria/api"
)

// Open MPI learns of an LSF job only through IBM's library. So a job's environment tells it the hosts and their slots,
// and has it start its daemons with blaunch, within the job. OMPI_ is for version 4 and PRTE_ for version 5.

const slotsFileEnding = ".mpi-slots"

var (
	hostFileSettings = []string{"OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile"}
	slotsSettings    = []string{"OMPI_MCA_orte_set_default_slots", "PRTE_MCA_prte_set_default_slots"}
	agentSettings    = []string{"OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent"}
)

// configureOpenMPI adds variables that a user's own replace.
func (r *Run) configureOpenMPI(defaults map[string]string) {
	// These are the slots of a host that is named with no number, as in LSB_DJOB_HOSTFILE, or not at all.
	// So a job on one host needs no file, which a container might not see.
	slots, file := fmt.Sprint(r.Slots), ""
	if len(r.parts()) > 1 {
		slots, file = "1", r.hostFile()+slotsFileEnding
	}
	for version := range slotsSettings {
		defaults[slotsSettings[version]] = slots
		defaults[hostFileSettings[version]] = file
		defaults[agentSettings[version]] = filepath.Join(r.Site.BinDir, "blaunch")
	}
	// A task on another host cannot start one on a third.
	defaults["OMPI_MCA_plm_rsh_no_tree_spawn"] = "1"
	defaults["PRTE_MCA_plm_ssh_no_tree_spawn"] = "1"
}

// isFromAnotherJob is true of those of the settings that are not the user's, but are those of a job that ran bsub.
func (r *Run) isFromAnotherJob(name, value string) bool {
	switch name {
	case hostFileSettings[0], hostFileSettings[1]:
		return strings.HasSuffix(value, slotsFileEnding)
	case slotsSettings[0], slotsSettings[1]:
		return r.Submitted(api.RunVariable) != ""
	case agentSettings[0], agentSettings[1]:
		return filepath.Base(value) == "blaunch"
	}
	return false
}

// slotsByHost is in the form of Open MPI's host file. The name that this host has in the
// cluster may not be the machine's.
func (r *Run) slotsByHost() string {
	var list strings.Builder
	for i, part := range r.parts() {
		if i == 0 {
			part.Host = "localhost"
		}
		fmt.Fprintf(&list, "%s slots=%d\n", part.Host, part.Slots)
	}
	return list.String()
}
