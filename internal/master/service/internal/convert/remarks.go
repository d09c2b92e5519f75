package convert

import "github.com/scoria-sched/scoria/api"

// CheckRemark refuses a message or a comment that is too long.
func CheckRemark(text api.Text) error {
	if len(text) > api.MaxRemarkBytes {
		return api.Errorf(api.LimitExceeded, "The text is over the limit of %d bytes", api.MaxRemarkBytes)
	}
	return nil
}

// CheckSlot refuses a number that no message has.
func CheckSlot(slot int) error {
	if slot < 0 || slot >= api.MessageSlots {
		return api.Errorf(api.BadRequest, "A message's index must be from 0 to %d", api.MessageSlots-1)
	}
	return nil
}
