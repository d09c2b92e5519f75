// Package resreq reads what jobs ask of hosts: the languages of bsub -R, -gpu and -m.
//
//	select[mem>4GB && !slow] rusage[mem=4GB, sim=1:duration=5 || mem=8GB] span[ptile=8]
//
// It knows the built-in resources. Check is told of a site's.
package resreq

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// The limits of a requirement, with all its strings together.
const (
	maxBytes        = 16 << 10
	maxDepth        = 64
	maxAlternatives = 16
)

// Requirement is one string or several. Its zero value asks for nothing.
type Requirement struct {
	// Select must all hold.
	Select []Test
	Order  []Key
	// Usage has alternatives, of which the first that can be had is taken.
	Usage [][]Use
	Span  Span
	// Same names resources whose value all of a job's hosts must have in common.
	Same     []model.ResourceName
	Affinity Affinity
	GPUs     GPUFilter
	// Ignored names what was accepted and has no effect.
	Ignored []string
	// Objection says how its strings disagree, or what else is wrong. That refuses a new job, and is no error in a
	// stored one.
	Objection string
}

// Key ranks hosts by a resource, the least busy first unless Reversed.
type Key struct {
	Resource model.ResourceName
	Reversed bool
}

// Scope says how often an amount is reserved.
type Scope uint8

// The scopes. PerJob reserves once in each pool, and so on each host what is a host's own.
const (
	Unscoped Scope = iota
	PerJob
	PerHost
	PerSlot
)

// Use is an amount to reserve.
type Use struct {
	Resource model.ResourceName
	Amount   model.Amount
	Per      Scope
	// For is how long, or zero for the whole run.
	For time.Duration
	// Implied marks the one GPU of a -gpu without num, which gives way to any number that is stated.
	Implied bool
}

// SpanKind says how slots are spread over hosts.
type SpanKind uint8

// The kinds.
const (
	SpanUnset SpanKind = iota
	// SpanAny fills each host before the next.
	SpanAny
	SpanOneHost
	// SpanTile puts Slots on each host but the last. With no Slots, it puts all that a host has.
	SpanTile
	// SpanBlock puts a multiple of Slots on each.
	SpanBlock
	// SpanStripe uses as many hosts as it can.
	SpanStripe
)

// Span is the section of that name.
type Span struct {
	Kind  SpanKind
	Slots int32
}

func reserves(uses []Use, name model.ResourceName) bool { return indexOf(uses, name) >= 0 }

// Reserves reports whether any alternative has the resource.
func (r *Requirement) Reserves(name model.ResourceName) bool {
	return slices.ContainsFunc(r.Usage, func(uses []Use) bool { return reserves(uses, name) })
}

// Reserved yields each resource that any alternative has, once.
func (r *Requirement) Reserved(yield func(model.ResourceName) bool) {
	for i, uses := range r.Usage {
		for _, use := range uses {
			if !slices.ContainsFunc(r.Usage[:i], func(earlier []Use) bool {
				return reserves(earlier, use.Resource)
			}) && !yield(use.Resource) {
				return
			}
		}
	}
}

// Reads yields each resource whose value the requirement depends on, perhaps more than once.
func (r *Requirement) Reads() iter.Seq[model.ResourceName] {
	names := slices.Clone(r.Same)
	for _, key := range r.Order {
		names = append(names, key.Resource)
	}
	for i := range r.Select {
		r.Select[i].walk(false, func(t *Test, _ bool) { names = append(names, t.Resource) })
	}
	return slices.Values(names)
}

// AsksFor reports whether select names the resource other than to shun it.
func (r *Requirement) AsksFor(name model.ResourceName) (asks bool) {
	for i := range r.Select {
		r.Select[i].walk(false, func(t *Test, negated bool) {
			asks = asks || t.Resource == name && t.holdsOf(Number(1), "") != negated
		})
	}
	return asks
}

// AsksLocalType reports whether select has "type==local".
func (r *Requirement) AsksLocalType() (asks bool) {
	for i := range r.Select {
		r.Select[i].walk(false, func(t *Test, _ bool) {
			asks = asks || t.Resource == "type" && t.Against.Text == "local"
		})
	}
	return asks
}

// Check returns an error for a resource that is unknown, or not of the kind
// that its place needs. Unknown makes the error of the first sort. A declared
// resource without a Kind may be of any.
func (r *Requirement) Check(
	declared func(model.ResourceName) (model.Resource, bool), unknown func(model.ResourceName) error,
) (err error) {
	find := func(name model.ResourceName) model.Resource {
		resource, known := Builtin(name)
		if !known {
			resource, known = declared(name)
		}
		if trait, isTrait := GPUTrait(name); !known && isTrait {
			return trait
		} else if !known {
			err = cmp.Or(err, unknown(name))
		}
		return resource
	}
	for i := range r.Select {
		r.Select[i].walk(false, func(t *Test, _ bool) {
			if resource := find(t.Resource); err == nil {
				err = t.check(resource.Kind)
			}
		})
	}
	for _, key := range r.Order {
		if find(key.Resource).Kind == model.Textual {
			err = cmp.Or(err,
				fmt.Errorf("%s is no number, and cannot be used in the resource requirement section order",
					key.Resource))
		}
	}
	for _, use := range slices.Concat(r.Usage...) {
		if !find(use.Resource).Consumable {
			err = cmp.Or(err,
				fmt.Errorf("%s is not consumable, and cannot be used in the resource requirement section rusage",
					use.Resource))
		}
	}
	for _, name := range r.Same {
		find(name)
	}
	return err
}
