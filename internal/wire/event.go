package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func (s *scratch) encodeEvent(m *pb.Record, event model.Event) {
	run := &s.run
	switch e := event.(type) {
	case model.RunAssigned:
		assigned := model.Run{ID: e.Run, Host: e.Host, Slots: e.Slots, Requirement: e.Requirement, Staged: e.Staged}
		m.Event = &pb.Record_Assigned{Assigned: encodeRun(run, &assigned, model.Exit{})}
		run.Allocation = s.encodeAllocation(e.Allocation)
	case model.RunStarted:
		m.Event = &pb.Record_Started{Started: encodeRun(run, &model.Run{ID: e.Run, Launch: e.Launch}, model.Exit{})}
	case model.RunSampled:
		m.Event = &pb.Record_Sampled{Sampled: encodeRun(run, &model.Run{ID: e.Run, Usage: e.Usage}, model.Exit{})}
	case model.RunEnded:
		m.Event = &pb.Record_Ended{Ended: encodeEnd(run, e, "")}
	case model.SingleJobAdded:
		s.encodeSingle(m, &e)
	case model.JobSubmitted:
		m.Event = &pb.Record_Submitted{
			Submitted: &pb.JobSubmitted{Job: s.wholeJob(e.Job), Elements: encodeIndices(e.Elements), Held: e.Held},
		}
	case model.JobsAnnounced:
		m.Event = &pb.Record_Announced{Announced: uint64(e.Last)}
	case model.JobsEntered:
		m.Event = &pb.Record_Entered{Entered: uint64(e.Last)}
	case model.Receipt:
		m.Event = &pb.Record_Receipt{Receipt: encodeReceipt(e)}
	case model.JobControlled:
		m.Event = &pb.Record_Controlled{Controlled: &pb.JobControlled{
			Job: uint64(e.Job), Elements: encodeIndices(e.Elements), Control: uint32(e.Control),
			Reason: uint32(e.Reason), ByAdmin: e.ByAdmin,
		}}
	case model.JobsControlled:
		m.Event = &pb.Record_JobsControlled{
			JobsControlled: &pb.JobsControlled{
				Jobs: convertIDs[uint64](e.Jobs), Control: uint32(e.Control), Reason: uint32(e.Reason),
				ByAdmin: e.ByAdmin,
			},
		}
	case model.JobModified:
		m.Event = &pb.Record_Modified{
			Modified: &pb.JobModified{Job: s.wholeJob(e.Job), Rebound: e.Rebound, Elements: encodeIndices(e.Elements)},
		}
	case model.JobRerun:
		m.Event = &pb.Record_Rerun{Rerun: s.rerun(e)}
	case model.RunResized:
		m.Event = &pb.Record_Resized{Resized: &pb.RunResized{
			Run:      encodeRun(run, &model.Run{ID: e.Run}, model.Exit{}),
			Holdings: s.encodeHoldings(e.Holdings), Requirement: view(e.Requirement),
		}}
	case model.JobCommented:
		m.Event = &pb.Record_Commented{
			Commented: &pb.JobCommented{Job: uint64(e.Job), Elements: encodeIndices(e.Elements), Text: view(e.Text)},
		}
	case model.MessagePosted:
		m.Event = &pb.Record_Posted{Posted: &pb.MessagePosted{
			Job: uint64(e.Job), Index: uint32(e.Index), Slot: e.Slot, From: view(e.From), Text: view(e.Text),
			User: view(e.User), Group: view(e.Group), Queue: view(e.Queue),
		}}
	case model.JobGroupSet:
		g := e.Group
		m.Event = &pb.Record_JobGroupSet{JobGroupSet: &pb.JobGroup{
			Path: view(g.Path), Owner: view(g.Owner), Limit: g.Limit, Limited: g.IsLimited, Deleted: g.IsDeleted,
		}}
	case model.JobGroupRemoved:
		m.Event = &pb.Record_JobGroupRemoved{JobGroupRemoved: []byte(e.Path)}
	case model.JobsReordered:
		m.Event = &pb.Record_Reordered{Reordered: encodeOrder(e)}
	case model.JobReleased:
		m.Event = &pb.Record_Released{
			Released: &pb.JobControlled{Job: uint64(e.Job), Elements: encodeIndices(e.Elements)},
		}
	case model.JobWithheld:
		m.Event = &pb.Record_Withheld{
			Withheld: &pb.JobControlled{Job: uint64(e.Job), Elements: encodeIndices(e.Elements)},
		}
	case model.JobRecalled:
		m.Event = &pb.Record_Recalled{Recalled: encodeEnds(e.Job, e.Ends)}
	case model.RosterExtended:
		m.Event = &pb.Record_RosterExtended{RosterExtended: encodeRoster(e)}
	case model.RosterCut:
		m.Event = &pb.Record_RosterCut{RosterCut: &pb.RosterCut{Roster: uint64(e.Roster), Jobs: uint64(e.Jobs)}}
	case model.Configured:
		m.Event = &pb.Record_Configured{Configured: must(json.Marshal(e.Config))}
	case model.HostRegistered:
		m.Event = &pb.Record_HostRegistered{HostRegistered: encodeHost(&e.Host)}
	case model.HostUnheard:
		m.Event = &pb.Record_HostUnheard{HostUnheard: &pb.HostUnheard{Host: string(e.Host), Since: int64(e.Since)}}
	case model.HostSwitched:
		m.Event = &pb.Record_HostSwitched{HostSwitched: encodeHostSwitch(e)}
	case model.HostRemoved:
		m.Event = &pb.Record_HostRemoved{HostRemoved: string(e.Host)}
	case model.QueueSwitched:
		m.Event = &pb.Record_QueueSwitched{
			QueueSwitched: &pb.QueueSwitched{
				Queue: []byte(e.Queue), Closed: e.Closed, Inactive: e.Inactive, Comment: view(e.Comment),
			},
		}
	case model.JobState:
		m.Event = &pb.Record_JobState{JobState: s.jobState(e)}
	case model.PastUsage:
		m.Event = &pb.Record_PastUsage{PastUsage: encodePastUsage(e)}
	case model.UsageImported:
		m.Event = &pb.Record_UsageImported{UsageImported: encodePastUsage(model.PastUsage(e))}
	case model.JobIDsUsed:
		m.Event = &pb.Record_JobIdsUsed{
			JobIdsUsed: &pb.JobIDsUsed{
				Last: uint64(e.Last), Attempt: uint32(e.Attempt), Reservation: uint64(e.Reservation),
			},
		}
	case model.RunRequeued:
		m.Event = &pb.Record_Requeued{Requeued: encodeEnd(run, e.RunEnded, e.Avoid)}
	case model.RunRevoked:
		m.Event = &pb.Record_Revoked{Revoked: encodeRun(run, &model.Run{ID: e.Run}, model.Exit{})}
	case model.RunRefunded:
		m.Event = &pb.Record_Refunded{Refunded: encodeRun(run, &model.Run{ID: e.Run}, model.Exit{})}
	case model.RunSignalled:
		id := encodeRun(run, &model.Run{ID: e.Run}, model.Exit{})
		m.Event = &pb.Record_Signalled{Signalled: &pb.RunSignalled{Run: id, Signal: string(e.Signal)}}
	case model.RunMarkedUnknown:
		m.Event = &pb.Record_Doubted{Doubted: encodeRun(run, &model.Run{ID: e.Run, Unknown: e.Unknown}, model.Exit{})}
	case model.RunPaused:
		paused := encodeRun(run, &model.Run{ID: e.Run, Paused: e.Pause}, model.Exit{})
		if e.By != nil {
			paused.Rare = cmp.Or(paused.Rare, &pb.Rare{})
			paused.Rare.By = encodePreemptor(e.By)
		}
		m.Event = &pb.Record_Paused{Paused: paused}
	case model.HoldingsLapsed:
		m.Event = &pb.Record_Lapsed{Lapsed: encodeRun(run, &model.Run{ID: e.Run}, model.Exit{})}
	case model.PartReported:
		m.Event = &pb.Record_PartReported{
			PartReported: &pb.PartReported{
				Run: encodeRun(run, &model.Run{ID: e.Run}, model.Exit{}), Part: encodePartState(e.Part),
			},
		}
	case model.RunEnding:
		m.Event = &pb.Record_Ending{Ending: encodeEnd(run, model.RunEnded(e), "")}
	case model.ConsumableSet:
		m.Event = &pb.Record_ConsumableSet{ConsumableSet: must(json.Marshal(e.Consumable))}
	case model.LabelSet:
		m.Event = &pb.Record_LabelSet{LabelSet: must(json.Marshal(e.Label))}
	case model.ReservationAdded:
		m.Event = &pb.Record_ReservationAdded{ReservationAdded: must(json.Marshal(e.Reservation))}
	case model.InstanceSet:
		m.Event = &pb.Record_InstanceSet{InstanceSet: must(json.Marshal(e.Instance))}
	case model.InstanceEnded:
		m.Event = &pb.Record_InstanceEnded{InstanceEnded: must(json.Marshal(e.Instance))}
	case model.UserTokenIssued:
		m.Event = &pb.Record_UserTokenIssued{UserTokenIssued: must(json.Marshal(e.Token))}
	case model.UserTokenRevoked:
		m.Event = &pb.Record_UserTokenRevoked{UserTokenRevoked: must(json.Marshal(e.Digest))}
	case model.PoolSet:
		m.Event = &pb.Record_PoolSet{PoolSet: must(json.Marshal(e.State))}
	case model.ResourceRemoved:
		m.Event = &pb.Record_ResourceRemoved{ResourceRemoved: string(e.Name)}
	case model.ReservationRemoved:
		m.Event = &pb.Record_ReservationRemoved{ReservationRemoved: uint64(e.ID)}
	case model.CredentialIssued:
		m.Event = &pb.Record_CredentialIssued{CredentialIssued: encodeCredential(e.Credential)}
	case model.CredentialsRevoked:
		m.Event = &pb.Record_CredentialsRevoked{
			CredentialsRevoked: &pb.Credential{Host: string(e.Host), At: int64(e.At)},
		}
	default:
		panic(fmt.Sprintf("wire: no encoding for %T", event))
	}
}

func (d *decoder) event(m *pb.Record) model.Event {
	switch e := m.Event.(type) {
	case *pb.Record_Assigned:
		r := d.run(e.Assigned)
		return model.RunAssigned{
			Run: r.ID, Host: r.Host, Slots: r.Slots, Allocation: r.Allocation, Requirement: r.Requirement,
			Staged: r.Staged,
		}
	case *pb.Record_Started:
		r := d.run(e.Started)
		return model.RunStarted{Run: r.ID, Launch: r.Launch}
	case *pb.Record_Sampled:
		r := d.run(e.Sampled)
		return model.RunSampled{Run: r.ID, Usage: r.Usage}
	case *pb.Record_Ended:
		return d.end(e.Ended).RunEnded
	case *pb.Record_Submitted:
		return model.JobSubmitted{
			Job: d.job(e.Submitted.Job), Elements: d.indices(e.Submitted.Elements), Held: e.Submitted.Held,
		}
	case *pb.Record_Receipt:
		return d.receipt(e.Receipt)
	case *pb.Record_Controlled:
		c := e.Controlled
		return model.JobControlled{
			Job: model.JobID(c.Job), Elements: d.indices(c.Elements), Control: model.Control(c.Control),
			Reason: model.EndReason(c.Reason), ByAdmin: c.ByAdmin,
		}
	case *pb.Record_JobsControlled:
		c := e.JobsControlled
		return model.JobsControlled{
			Jobs: convertIDs[model.JobID](c.Jobs), Control: model.Control(c.Control), Reason: model.EndReason(c.Reason),
			ByAdmin: c.ByAdmin,
		}
	case *pb.Record_Modified:
		c := e.Modified
		return model.JobModified{Job: d.job(c.Job), Rebound: c.Rebound, Elements: d.indices(c.Elements)}
	case *pb.Record_Rerun:
		return d.rerun(e.Rerun)
	case *pb.Record_Resized:
		r := e.Resized
		return model.RunResized{
			Run: d.run(r.Run).ID, Holdings: each(r.Holdings, decodeHolding), Requirement: string(r.Requirement),
		}
	case *pb.Record_Commented:
		c := e.Commented
		return model.JobCommented{Job: model.JobID(c.Job), Elements: d.indices(c.Elements), Text: string(c.Text)}
	case *pb.Record_Posted:
		p := e.Posted
		return model.MessagePosted{
			Job: model.JobID(p.Job), Index: model.Index(p.Index), Slot: p.Slot, From: model.UserName(p.From),
			Text: string(p.Text), User: model.UserName(p.User), Group: model.GroupName(p.Group),
			Queue: model.QueueName(p.Queue),
		}
	case *pb.Record_JobGroupSet:
		g := e.JobGroupSet
		return model.JobGroupSet{Group: model.JobGroup{
			Path: model.JobGroupPath(g.Path), Owner: model.UserName(g.Owner), Limit: g.Limit, IsLimited: g.Limited,
			IsDeleted: g.Deleted,
		}}
	case *pb.Record_JobGroupRemoved:
		return model.JobGroupRemoved{Path: model.JobGroupPath(e.JobGroupRemoved)}
	case *pb.Record_Reordered:
		return decodeOrder(e.Reordered)
	case *pb.Record_Released:
		return model.JobReleased{Job: model.JobID(e.Released.Job), Elements: d.indices(e.Released.Elements)}
	case *pb.Record_Withheld:
		return model.JobWithheld{Job: model.JobID(e.Withheld.Job), Elements: d.indices(e.Withheld.Elements)}
	case *pb.Record_Recalled:
		return model.JobRecalled{Job: model.JobID(e.Recalled.Job), Ends: d.ends(e.Recalled)}
	case *pb.Record_RosterExtended:
		return decodeRoster(e.RosterExtended)
	case *pb.Record_RosterCut:
		return model.RosterCut{Roster: model.RosterID(e.RosterCut.Roster), Jobs: int(e.RosterCut.Jobs)}
	case *pb.Record_Configured:
		return model.Configured{Config: new(fromJSON[model.Config](d, e.Configured))}
	case *pb.Record_HostRegistered:
		return model.HostRegistered{Host: decodeHost(e.HostRegistered)}
	case *pb.Record_HostUnheard:
		return model.HostUnheard{Host: model.HostName(e.HostUnheard.Host), Since: model.Time(e.HostUnheard.Since)}
	case *pb.Record_HostSwitched:
		return decodeHostSwitch(e.HostSwitched)
	case *pb.Record_HostRemoved:
		return model.HostRemoved{Host: model.HostName(e.HostRemoved)}
	case *pb.Record_QueueSwitched:
		q := e.QueueSwitched
		return model.QueueSwitched{
			Queue: model.QueueName(q.Queue), Closed: q.Closed, Inactive: q.Inactive, Comment: string(q.Comment),
		}
	case *pb.Record_Announced:
		return model.JobsAnnounced{Last: model.JobID(e.Announced)}
	case *pb.Record_Entered:
		return model.JobsEntered{Last: model.JobID(e.Entered)}
	case *pb.Record_JobState:
		return d.jobState(e.JobState)
	case *pb.Record_PastUsage:
		return decodePastUsage(e.PastUsage)
	case *pb.Record_UsageImported:
		return model.UsageImported(decodePastUsage(e.UsageImported))
	case *pb.Record_JobIdsUsed:
		u := e.JobIdsUsed
		return model.JobIDsUsed{
			Last: model.JobID(u.Last), Attempt: model.Attempt(u.Attempt),
			Reservation: model.ReservationID(u.Reservation),
		}
	case *pb.Record_Requeued:
		return d.end(e.Requeued)
	case *pb.Record_Revoked:
		return model.RunRevoked{Run: d.run(e.Revoked).ID}
	case *pb.Record_Refunded:
		return model.RunRefunded{Run: d.run(e.Refunded).ID}
	case *pb.Record_Signalled:
		return model.RunSignalled{
			Run: d.run(cmp.Or(e.Signalled.Run, &pb.Run{})).ID, Signal: model.Signal(e.Signalled.Signal),
		}
	case *pb.Record_Doubted:
		return model.RunMarkedUnknown{Run: d.run(e.Doubted).ID, Unknown: e.Doubted.Unknown}
	case *pb.Record_Paused:
		r := d.run(e.Paused)
		return model.RunPaused{Run: r.ID, Pause: r.Paused, By: decodePreemptor(e.Paused.GetRare().GetBy())}
	case *pb.Record_Lapsed:
		return model.HoldingsLapsed{Run: d.run(e.Lapsed).ID}
	case *pb.Record_PartReported:
		return model.PartReported{
			Run: d.run(cmp.Or(e.PartReported.Run, &pb.Run{})).ID, Part: decodePartState(e.PartReported.Part),
		}
	case *pb.Record_Ending:
		return model.RunEnding(d.end(e.Ending).RunEnded)
	case *pb.Record_ConsumableSet:
		return model.ConsumableSet{Consumable: fromJSON[model.Consumable](d, e.ConsumableSet)}
	case *pb.Record_LabelSet:
		return model.LabelSet{Label: fromJSON[model.Label](d, e.LabelSet)}
	case *pb.Record_ReservationAdded:
		return model.ReservationAdded{Reservation: fromJSON[model.Reservation](d, e.ReservationAdded)}
	case *pb.Record_InstanceSet:
		return model.InstanceSet{Instance: fromJSON[model.Instance](d, e.InstanceSet)}
	case *pb.Record_InstanceEnded:
		return model.InstanceEnded{Instance: fromJSON[model.Instance](d, e.InstanceEnded)}
	case *pb.Record_UserTokenIssued:
		return model.UserTokenIssued{Token: fromJSON[model.UserToken](d, e.UserTokenIssued)}
	case *pb.Record_UserTokenRevoked:
		return model.UserTokenRevoked{Digest: fromJSON[model.Digest](d, e.UserTokenRevoked)}
	case *pb.Record_PoolSet:
		return model.PoolSet{State: fromJSON[model.PoolState](d, e.PoolSet)}
	case *pb.Record_ResourceRemoved:
		return model.ResourceRemoved{Name: model.ResourceName(e.ResourceRemoved)}
	case *pb.Record_ReservationRemoved:
		return model.ReservationRemoved{ID: model.ReservationID(e.ReservationRemoved)}
	case *pb.Record_CredentialIssued:
		return model.CredentialIssued{Credential: decodeCredential(e.CredentialIssued)}
	case *pb.Record_CredentialsRevoked:
		return model.CredentialsRevoked{
			Host: model.HostName(e.CredentialsRevoked.Host), At: model.Time(e.CredentialsRevoked.At),
		}
	default:
		d.fail(errors.New("an event of a kind that this version does not know"))
		return nil
	}
}

func fromJSON[T any](d *decoder, data []byte) (value T) {
	d.fail(json.Unmarshal(data, &value))
	return value
}
