package wire

import (
	"cmp"
	"time"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// usualCharge returns the charge, without account and stretches, that an outcome has if nothing has happened to its
// run, and the one stretch of that.
func usualCharge(o *model.Outcome) (model.Charge, model.Stretch) {
	r := &o.Run
	if !o.Unstarted.Empty() {
		return model.Charge{}, model.Stretch{}
	}
	begin := max(r.Launch.At, r.AssignedAt)
	charge := model.Charge{
		Begin: begin, CPU: r.Usage.CPU, HasRun: true, Wait: r.AssignedAt.Sub(o.Job.SubmittedAt), IsFirst: true,
	}
	return charge, model.Stretch{Length: o.Exit.At.Sub(begin), Slots: r.Slots}
}

// encodeCharge is given the account of the outcome before. It returns nil if there is nothing to tell.
func (a *arenas) encodeCharge(o *model.Outcome, before model.Account) *pb.Charge {
	c := &o.Charge
	if c.Account == (model.Account{}) {
		return nil
	}
	usual, stretch := usualCharge(o)
	isPlain := len(c.Stretches) == 0
	if o.Unstarted.Empty() {
		isPlain = len(c.Stretches) == 1 && c.Stretches[0].Length == stretch.Length &&
			c.Stretches[0].Slots == stretch.Slots && !c.Stretches[0].Suspended && c.Stretches[0].Held == nil
	}
	if isPlain && c.Account == before && c.Pool == "" && c.Begin == usual.Begin && c.CPU == usual.CPU &&
		c.Wait == usual.Wait && c.HasRun == usual.HasRun && c.IsFirst == usual.IsFirst && c.Delay == 0 {
		return nil
	}

	m := encodeDifferences(a.charges.one(), c, &usual)
	if !isPlain {
		m.Stretches = a.encodeStretches(c.Stretches)
		m.HasNoStretches = len(c.Stretches) == 0
	}
	if c.Account != before {
		m.Account = a.encodeAccount(c.Account)
		if c.Account.Queue == o.Job.Queue {
			m.Account.Queue = nil
		}
		if c.Account.Project == o.Job.Project {
			m.Account.Project = nil
		}
	}
	return m
}

// charge is given the rest of the outcome, and the account of the one before.
func (d *decoder) charge(m *pb.Charge, o *model.Outcome, before model.Account) model.Charge {
	account := before
	if m.GetAccount() != nil {
		account = d.account(m.Account)
		account.Queue = cmp.Or(account.Queue, o.Job.Queue)
		account.Project = cmp.Or(account.Project, o.Job.Project)
	} else if before == (model.Account{}) {
		return model.Charge{}
	}
	c, stretch := usualCharge(o)
	c.Account = account
	d.addDifferences(&c, m)
	if c.Stretches == nil && o.Unstarted.Empty() && !m.GetHasNoStretches() {
		c.Stretches = []model.Stretch{stretch}
	}
	return c
}

// encodeDifferences overwrites m, and returns it. It leaves out the account and the stretches.
func encodeDifferences(m *pb.Charge, c, usual *model.Charge) *pb.Charge {
	*m = pb.Charge{
		Pool: view(c.Pool), Begin: int64(c.Begin - usual.Begin), Cpu: int64(c.CPU - usual.CPU),
		Wait: int64(c.Wait - usual.Wait), HasRunDiffers: c.HasRun != usual.HasRun,
		IsFirstDiffers: c.IsFirst != usual.IsFirst, Delay: int64(c.Delay),
	}
	return m
}

// addDifferences undoes that, and takes in any stretches too.
func (d *decoder) addDifferences(c *model.Charge, m *pb.Charge) {
	c.Pool = shared[string](m.GetPool())
	c.Begin += model.Time(m.GetBegin())
	c.CPU += time.Duration(m.GetCpu())
	c.Wait += time.Duration(m.GetWait())
	c.HasRun = c.HasRun != m.GetHasRunDiffers()
	c.IsFirst = c.IsFirst != m.GetIsFirstDiffers()
	c.Delay = time.Duration(m.GetDelay())
	c.Stretches = each(m.GetStretches(), decodeStretch)
}

func (d *decoder) account(m *pb.Account) model.Account {
	return model.Account{
		Queue: shared[model.QueueName](m.GetQueue()), Project: shared[string](m.GetProject()),
		Group: shared[model.GroupName](m.GetGroup()), Share: shared[string](m.GetShare()),
	}
}

func decodeStretch(m *pb.Stretch) model.Stretch {
	s := model.Stretch{Length: time.Duration(m.Length), Suspended: m.Suspended, Slots: m.Slots}
	for _, h := range m.Held {
		held := model.Quantity{Resource: model.ResourceName(h.Resource), Amount: model.Amount(h.Amount)}
		s.Held = append(s.Held, held)
	}
	return s
}

func encodeMeter(meter *model.Meter) *pb.Meter {
	if meter == nil {
		return nil
	}
	m := &pb.Meter{HasFiled: meter.HasFiled, FiledCpu: int64(meter.FiledCPU), Shift: int64(meter.Shift)}
	var own arenas
	for i := range meter.Charges {
		c := &meter.Charges[i]
		charge := encodeDifferences(new(pb.Charge), c, new(model.Charge))
		charge.Account = own.encodeAccount(c.Account)
		charge.Stretches = own.encodeStretches(c.Stretches)
		m.Charges = append(m.Charges, charge)
	}
	return m
}

func (d *decoder) meter(m *pb.Meter) *model.Meter {
	if len(m.GetCharges()) == 0 {
		return nil
	}
	meter := &model.Meter{HasFiled: m.HasFiled, FiledCPU: time.Duration(m.FiledCpu), Shift: time.Duration(m.Shift)}
	for _, charge := range m.Charges {
		c := model.Charge{Account: d.account(charge.Account)}
		d.addDifferences(&c, charge)
		meter.Charges = append(meter.Charges, c)
	}
	return meter
}

func encodePastUsage(e model.PastUsage) *pb.PastUsage {
	return &pb.PastUsage{
		Queue: []byte(e.Queue), User: []byte(e.User), Group: []byte(e.Group),
		CpuSeconds: e.CPUSeconds, RunSeconds: e.RunSeconds, At: int64(e.At), Since: int64(e.Since),
		Held: each(e.Held, func(h model.PastHolding) *pb.PastHolding {
			return &pb.PastHolding{Resource: []byte(h.Resource), AmountSeconds: h.AmountSeconds}
		}),
	}
}

func decodePastUsage(m *pb.PastUsage) model.PastUsage {
	return model.PastUsage{
		Queue: model.QueueName(m.Queue), User: model.UserName(m.User), Group: model.GroupName(m.Group),
		CPUSeconds: m.CpuSeconds, RunSeconds: m.RunSeconds, At: model.Time(m.At), Since: model.Time(m.Since),
		Held: each(m.Held, func(h *pb.PastHolding) model.PastHolding {
			return model.PastHolding{Resource: model.ResourceName(h.Resource), AmountSeconds: h.AmountSeconds}
		}),
	}
}
