// Package fairshare decides whose turn it is.
//
// A Tree divides shares among groups and users. A group's usage is the sum of all below it, and at every level the
// entry with the least load for its shares goes first. The tree knows nothing of jobs: its owner tells each Account
// what it holds and which classes of work it has waiting.
//
// A turn is given in two steps. Next chooses by slots, which all work needs. If that account's work also needs
// something scarce, such as a licence, Rival chooses again among those that want it, by their dominant shares (Ghodsi
// et al., 2011). So a resource counts only between the accounts that compete for it. One dominant share for each group
// would let a member who holds all the GPUs starve another who wants only slots (Bhattacharya et al., 2013).
//
// With LSF's formula there is only the first step, and the load is
//
//	cpu_hours×CPUTime + run_hours×RunTime + (1+slots)×RunJob
//
// The package reads no clock and depends on no map order, so equal calls give equal answers. A Tree is not safe for
// concurrent use.
package fairshare
