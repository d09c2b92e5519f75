package forecasts

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sim/forecast"
)

var outlooks = map[forecast.Outlook]api.Outlook{
	forecast.NotCovered: api.OutlookNone, forecast.Expected: api.OutlookExpected, forecast.Later: api.OutlookLater,
	forecast.Unknown: api.OutlookUnknown, forecast.Never: api.OutlookNever,
}

var bases = map[forecast.Basis]api.Basis{
	forecast.ByEstimate: api.ByEstimate, forecast.ByArray: api.ByArray, forecast.ByLikeJobs: api.ByLikeJobs,
	forecast.ByApplication: api.ByApplication, forecast.ByLimit: api.ByLimit,
}

// DescribeMoment puts the most trusted basis first.
func DescribeMoment(m forecast.Moment) api.Moment {
	moment := api.Moment{Outlook: outlooks[m.Outlook], At: m.At.Std(), Host: string(m.Host), MayBeSooner: m.MayBeSooner}
	for basis := forecast.ByEstimate; basis <= forecast.ByLimit; basis <<= 1 {
		if m.Bases&basis != 0 {
			moment.Bases = append(moment.Bases, bases[basis])
		}
	}
	return moment
}

// DescribeRunTime is for a job that has yet to start.
func DescribeRunTime(t forecast.RunTime) api.RunTime {
	return api.RunTime{Length: t.Length, Basis: bases[t.Basis]}
}
