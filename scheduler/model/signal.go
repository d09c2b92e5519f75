package model

import (
	"slices"
	"strconv"
	"strings"
)

// Signal is a signal's name without "SIG". Numbers differ between machines.
type Signal string

// signals are in the order of their numbers on most of Linux's architectures, from 1.
var signals = strings.Fields(`HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT
	CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS`)

// ParseSignal reads a name in capitals, with "SIG" or without, or a number.
func ParseSignal(text string) (_ Signal, known bool) {
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(signals) {
		return Signal(signals[n-1]), true
	}
	name := strings.TrimPrefix(text, "SIG")
	return Signal(name), slices.Contains(signals, name)
}

// AsksForEnd reports whether it is one of those that bkill sends by itself.
func (s Signal) AsksForEnd() bool { return s == "INT" || s == "TERM" || s == "KILL" }

// SignalSerial numbers the signals that the master sends to one run, from 1.
type SignalSerial uint32

// SentSignal is one of those.
type SentSignal struct {
	Signal Signal
	Serial SignalSerial
}
