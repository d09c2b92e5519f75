package model

import "cmp"

// UnitOfLimits is the unit of a bare limit on a job's memory, stack or core file.
func (c *Config) UnitOfLimits() Bytes { return cmp.Or(c.LimitUnit, c.Unit) }

// UnitOf is the unit of a bare amount of a resource that is a size.
func (c *Config) UnitOf(resource ResourceName) Bytes {
	if resource == Temp {
		return cmp.Or(c.TempUnit, c.Unit)
	}
	return c.Unit
}

// RequestFor gives a requirement the units that are in force.
func (c *Config) RequestFor(resources string) Request {
	return Request{Resources: resources, Unit: c.Unit, TempUnit: c.TempUnit}
}
