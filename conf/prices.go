package conf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// readPrice reads a Price of lsb.resources. Its queues and pools need not exist: history has those that once did.
func (p *parser) readPrice(section syntax.Section) {
	var price model.Price
	settings := syntax.Settings(section.Lines, &p.Problems)
	p.apply(keys{honoured: handlers{
		"QUEUES": func(s syntax.Setting) {
			for _, word := range words(s) {
				price.Queues = append(price.Queues, model.QueueName(word))
				p.warnUnlessKnown(s, "queue", word, p.hasQueue(word))
			}
		},
		"POOLS": func(s syntax.Setting) {
			price.Pools = words(s)
			for _, word := range price.Pools {
				p.warnUnlessKnown(s, "pool", word, p.hasPool(word))
			}
		},
		"PER_HOUR": func(s syntax.Setting) { price.PerHour = p.pricesPerHour(s) },
	}}, settings)
	p.require(section, settings, "PER_HOUR")
	for _, earlier := range p.config.Prices {
		if len(earlier.Queues)+len(earlier.Pools) == 0 {
			p.Errorf(section.Pos, "this Price would never count, since one before it is for all; put that one last")
			break
		}
	}
	p.config.Prices = append(p.config.Prices, price)
}

func (p *parser) warnUnlessKnown(s syntax.Setting, kind, name string, isKnown bool) {
	if !isKnown {
		p.Warnf(s.Pos, "there is no %s %q now, so this prices only its past", kind, name)
	}
}

func (p *parser) hasQueue(name string) bool {
	return slices.ContainsFunc(p.config.Queues, func(q model.Queue) bool { return string(q.Name) == name })
}

func (p *parser) hasPool(name string) bool {
	return slices.ContainsFunc(p.config.HostPools, func(pool model.HostPool) bool { return pool.IsCalled(name) })
}

var pricePair = regexp.MustCompile(`\[\s*([^\s,\[\]]+)\s*[,\s]\s*([^\s,\[\]]+)\s*\]`)

func (p *parser) pricesPerHour(s syntax.Setting) map[model.ResourceName]float64 {
	const mostPrice = 1e12
	perHour := map[model.ResourceName]float64{}
	value := oneLine(s)
	if value == "" || strings.TrimSpace(pricePair.ReplaceAllString(value, "")) != "" {
		p.Errorf(s.Pos, "PER_HOUR is %q; write pairs such as [slots, 0.04] [mem, 0.005]", s.Value)
		return perHour
	}
	for _, pair := range pricePair.FindAllStringSubmatch(value, -1) {
		resource := pricedResource(pair[1])
		price, err := strconv.ParseFloat(pair[2], 64)
		switch _, isRepeated := perHour[resource]; {
		case err != nil || !(price >= 0 && price <= mostPrice):
			p.Errorf(s.Pos, "the price of %s is %q; give a number that is not negative, with no currency",
				resource, pair[2])
			continue
		case isRepeated:
			p.Errorf(s.Pos, "%s has two prices; keep one", resource)
		case resource == model.Swap || resource == model.Temp || resource == model.Jobs:
			p.Errorf(s.Pos, "%s cannot have a price; give one to slots, cpu, mem, ngpus or a resource of the site's",
				resource)
		case resource != model.CPUTime:
			p.warnUnlessDeclared(s, resource)
		}
		perHour[resource] = price
	}
	return perHour
}

// pricedResource knows the usual other spellings of the built-in ones.
func pricedResource(word string) model.ResourceName {
	switch strings.ToLower(word) {
	case "slot", "slots":
		return model.Slots
	case "cpu":
		return model.CPUTime
	case "mem", "memory":
		return model.Memory
	case "gpu", "gpus", "ngpus", "ngpus_physical":
		return model.GPUs
	}
	return model.ResourceName(word)
}
