package resources

import (
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// AddLabel makes a label that no host has yet.
func (c *Catalogue) AddLabel(name model.ResourceName, exclusive bool) error {
	if err := c.checkNewName(name); err != nil && !c.cache.IsOnlyPoolLabel(name) {
		return err
	}
	c.Record(model.LabelSet{Label: model.Label{Name: name, Exclusive: exclusive}})
	return nil
}

func (c *Catalogue) label(name model.ResourceName) (model.Label, error) {
	if label := c.cache.Label(name); label != nil {
		return *label, nil
	}
	if _, declared := c.cache.Declared(name); declared {
		return model.Label{}, api.Errorf(api.BadRequest,
			"%s: It was not made by scoria label add; change it where it was", name)
	}
	var names []model.ResourceName
	for _, label := range c.cache.Labels() {
		names = append(names, label.Name)
	}
	hint := spelling.Hint(name, slices.Values(names))
	return model.Label{}, api.Errorf(api.NoSuchResource, "%.80s: No such label%s", name, hint)
}

// LabelHosts gives hosts a label or takes it from them. Their running jobs go on either way.
func (c *Catalogue) LabelHosts(name model.ResourceName, words []model.HostName, has bool) error {
	label, err := c.label(name)
	if err != nil {
		return err
	}
	labelled := map[model.HostName]bool{}
	for _, host := range label.Hosts {
		labelled[host] = true
	}
	for _, word := range words {
		named, err := c.hosts.ShortNames(word)
		// One that has since been removed from the cluster can still lose the label.
		if short := c.Config.ShortName(word); err != nil && slices.Contains(label.Hosts, short) {
			named = []model.HostName{short}
		} else if err != nil {
			return err
		}
		for _, host := range named {
			labelled[host] = has
		}
	}
	label.Hosts = slices.DeleteFunc(base.SortedKeys(labelled), func(host model.HostName) bool {
		return !labelled[host]
	})
	c.Record(model.LabelSet{Label: label})
	return nil
}

// RemoveLabel removes a label that no live job names.
func (c *Catalogue) RemoveLabel(name model.ResourceName) error {
	if _, err := c.label(name); err != nil {
		return err
	}
	return c.remove(name)
}
