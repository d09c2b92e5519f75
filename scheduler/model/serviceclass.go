package model

import "slices"

// ServiceClassName names a ServiceClass.
type ServiceClassName string

// ServiceClass is a section of lsb.serviceclasses: the jobs to which pools guarantee something.
type ServiceClass struct {
	Name        ServiceClassName `json:"name"`
	Description string           `json:"description,omitempty"`
	// OtherGoals is the GOALS of a class that is not for guarantees. Such a class only labels its jobs.
	OtherGoals string `json:"other_goals,omitempty"`
	// AutoAttach takes in the jobs that it admits and that name no class.
	AutoAttach bool   `json:"auto_attach,omitempty"`
	Access     Access `json:"access,omitzero"`
}

// Access says which jobs a class admits: those that meet all its criteria. Its zero value admits all.
type Access struct {
	// Written is as the file has it.
	Written      string   `json:"written,omitempty"`
	Users        *UserSet `json:"users,omitempty"`
	Queues       NameSet  `json:"queues,omitzero"`
	ShareGroups  NameSet  `json:"share_groups,omitzero"`
	Applications NameSet  `json:"applications,omitzero"`
	Projects     NameSet  `json:"projects,omitzero"`
	// Unchecked names a criterion that this version cannot check, and so no job meets.
	Unchecked string `json:"unchecked,omitempty"`
}

// NameSet is a list such as "a b" or "all ~c". Without Only, it has all that are not in Except.
type NameSet struct {
	Only   []string `json:"only,omitempty"`
	Except []string `json:"except,omitempty"`
}

// HasAll reports whether it admits any name.
func (s NameSet) HasAll() bool { return len(s.Only)+len(s.Except) == 0 }

// Admits reports whether it has one of the names, and excludes none.
func (s NameSet) Admits(names ...string) bool {
	hasAny := func(list []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(list, name) })
	}
	return (len(s.Only) == 0 || hasAny(s.Only)) && !hasAny(s.Except)
}

// ServiceClass returns the class of that name, or nil.
func (c *Config) ServiceClass(name ServiceClassName) *ServiceClass {
	for i := range c.ServiceClasses {
		if c.ServiceClasses[i].Name == name {
			return &c.ServiceClasses[i]
		}
	}
	return nil
}

// ServiceClass returns the job's, or "".
func (j *Job) ServiceClass() ServiceClassName {
	if j.Request == nil {
		return ""
	}
	return j.Request.ServiceClass
}

// OwnServiceClass returns the one that the job has asked for itself, or "".
func (j *Job) OwnServiceClass() ServiceClassName {
	if j.Request == nil || j.Request.Attached {
		return ""
	}
	return j.Request.ServiceClass
}

// WithoutClass returns the rest of a request, or nil if that asks nothing. The request may be nil.
func (r *Request) WithoutClass() *Request {
	if r == nil {
		return nil
	}
	rest := *r
	rest.ServiceClass = ""
	rest.Attached = false
	if rest == (Request{Unit: r.Unit, TempUnit: r.TempUnit}) {
		return nil
	}
	return &rest
}
