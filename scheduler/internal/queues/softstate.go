package queues

import (
	"slices"

	"github.com/scoria-sched/scoria/fairshare"
)

// SoftState is that of all share trees.
type SoftState []fairshare.SoftState

// SoftState returns a copy.
func (s *Set) SoftState() (all SoftState) {
	for _, tree := range s.trees() {
		all = append(all, tree.SoftState())
	}
	return all
}

// Restore is for a Set that has been rebuilt from a checkpoint of the same moment.
func (s *Set) Restore(all SoftState) {
	for i, tree := range s.trees() {
		tree.Restore(all[i])
	}
}

// trees returns each once, in an order that follows from the configuration.
func (s *Set) trees() (trees []*fairshare.Tree) {
	for _, q := range s.order {
		if q.tree != nil && q.tree.Owner == q {
			trees = append(trees, q.tree.Tree)
		}
		if q.peers != nil && !slices.Contains(trees, q.peers) {
			trees = append(trees, q.peers)
		}
	}
	return trees
}
