package listing

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
)

// publicFields are all of an api.Job that other users get. Think before adding one that holds a user's text.
const publicFields = `ID Indices Array State Redacted Name User Group Queue Project SubmitHost SubmittedAt BeginAt EndBy
	Priority MinSlots MaxSlots Unit Rerunnable Requeued Requirement
	Limits.Run Limits.CPU Limits.Memory Limits.Processes Limits.Core Limits.Stack Limits.Data Limits.File
	OwnLimits.Run OwnLimits.CPU OwnLimits.Memory OwnLimits.Processes
	OwnLimits.Core OwnLimits.Stack OwnLimits.Data OwnLimits.File
	Placement.Resources Placement.GPU Placement.Hosts Placement.Exclusive Placement.Reservation
	Placement.ServiceClass Placement.WholeHosts Attached Imported
	Extras.JobGroup Extras.Application Extras.Estimate Extras.Interactive Extras.WarnSignal Extras.WarnBefore
	Extras.EndIfOrphaned
	Run.Attempt Run.Host Run.Slots Run.Parts.Host Run.Parts.Slots Run.Parts.GPUs Run.Reserved
	Run.StartedAt Run.PID Run.CPU Run.Memory Run.MaxMemory Run.AverageMemory Run.Swap Run.MaxSwap Run.Threads
	End.At End.ExitCode End.Reason End.PostFailed
	Reasons.Code Reasons.Text Reasons.Hosts Reasons.Subject Reasons.Count
	Reasons.Need Reasons.Free Reasons.Total Reasons.At
	RunTime.Length RunTime.Basis RunTime.Ran RunTime.FinishAt Forecast.At
	Forecast.Start.Outlook Forecast.Start.At Forecast.Start.Host Forecast.Start.Bases Forecast.Start.MayBeSooner
	Forecast.ArrayEnd.Outlook Forecast.ArrayEnd.At Forecast.ArrayEnd.Host Forecast.ArrayEnd.Bases
	Forecast.ArrayEnd.MayBeSooner
	Events.At Events.Kind Events.State
	Charges.Attempt Charges.Queue Charges.Project Charges.Group Charges.Account Charges.Pool
	Charges.Parts.Host Charges.Parts.Slots Charges.Parts.GPUs Charges.Begin Charges.Ran Charges.Suspended
	Charges.Slots Charges.Reserved Charges.CPU Charges.MaxMemory Charges.AverageMemory Charges.Requeued
	Charges.End.At Charges.End.ExitCode Charges.End.Reason Charges.End.PostFailed
	Charged.Runs Charged.Omitted Charged.Wait Charged.Ran Charged.Suspended Charged.CPU Charged.MaxMemory
	EventsOmitted RerunAt Run.Suspended
	PreemptedBy.ID PreemptedBy.User PreemptedBy.Queue
	Events.PreemptedBy.ID Events.PreemptedBy.User Events.PreemptedBy.Queue`

// eachLeaf visits the fields below v that have no parts. It gives an empty list of structs one element.
func eachLeaf(v reflect.Value, path string, visit func(path string, leaf reflect.Value)) {
	switch t := v.Type(); {
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]():
		for field, value := range v.Fields() {
			eachLeaf(value, path+"."+field.Name, visit)
		}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(t, 1, 1))
		}
		eachLeaf(v.Index(0), path, visit)
	default:
		visit(path[1:], v)
	}
}

func setLeaf(_ string, leaf reflect.Value) {
	switch t := leaf.Type(); t.Kind() {
	case reflect.Struct:
		leaf.Set(reflect.ValueOf(time.Unix(1, 0)))
	case reflect.Slice:
		leaf.Set(reflect.MakeSlice(t, 1, 1))
	case reflect.Map:
		leaf.Set(reflect.MakeMap(t))
	case reflect.Pointer:
		leaf.Set(reflect.New(t.Elem()))
	case reflect.Bool:
		leaf.SetBool(true)
	default:
		leaf.Set(reflect.ValueOf('x').Convert(t))
	}
}

func TestASummaryHasOnlyTheFieldsThatAreListedAsPublic(t *testing.T) {
	var whole api.Job
	eachLeaf(reflect.ValueOf(&whole).Elem(), "", setLeaf)
	var got []string
	eachLeaf(reflect.ValueOf(summarise(&whole)).Elem(), "", func(path string, leaf reflect.Value) {
		if !leaf.IsZero() && leaf.Interface() != api.Text(api.Hidden) {
			got = append(got, path)
		}
	})
	slices.Sort(got)
	if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(publicFields)), got); diff != "" {
		t.Errorf("-listed +shown:\n%s", diff)
	}
}
