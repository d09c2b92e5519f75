package api

import "time"

// MaxCharges bounds a Job's Charges.
const MaxCharges = 100

// ChargeTotals adds up all of a job's charges since its submission, or since it was rerun after it had finished.
type ChargeTotals struct {
	// Runs counts one that goes on too. Omitted counts the charges that are too old to be listed.
	Runs    int `json:"runs"`
	Omitted int `json:"omitted,omitempty"`
	// Wait is as in a Consumption, and the others are as in a Charge.
	Wait      time.Duration `json:"wait"`
	Ran       time.Duration `json:"ran"`
	Suspended time.Duration `json:"suspended,omitempty"`
	CPU       time.Duration `json:"cpu"`
	MaxMemory uint64        `json:"max_memory,omitempty"`
}
