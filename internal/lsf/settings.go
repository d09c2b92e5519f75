package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

// settings reads lsf.conf or lsb.params as the local daemon keeps it, and so needs no master.
func (c *invocation) settings(file string) (map[string]string, error) {
	dir := api.EnvDir(c)
	if dir == "" {
		return nil, fmt.Errorf("No Scoria daemon has run in %s; set %s to the folder of one",
			strings.Join(api.SearchDirs(), " or "), api.DirVariable)
	}
	content, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		return nil, fmt.Errorf("Cannot read the settings: %w", err)
	}
	values := map[string]string{}
	for line := range strings.Lines(string(content)) {
		key, value, _ := strings.Cut(line, "=")
		value = text.Unquote(strings.TrimSpace(value))
		if value != "" && !strings.HasPrefix(key, "#") {
			values[strings.TrimSpace(key)] = value
		}
	}
	if file == "lsf.conf" {
		// A site's own file names the folders of the LSF that it came from.
		values["LSF_ENVDIR"] = dir
		values["LSF_CONFDIR"] = dir
		values["LSB_CONFDIR"] = filepath.Join(dir, "lsbatch")
		values["LSB_SHAREDIR"] = filepath.Dir(dir)
	}
	return values, nil
}

// printSettings has no blank line and no empty value, on either of which a client would fail.
func (c *invocation) printSettings(title string, values map[string]string) {
	c.printf("%s configuration at %s", title, time.Now().Format(time.ANSIC))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		c.printf("\t%s = %s", key, text.Printable(values[key]))
	}
}

// showconf passes over any hosts, since all have the same.
func showconf(daemons ...string) func(*invocation) error {
	return func(c *invocation) error {
		words, err := c.parseListing(nil)
		if err != nil {
			return err
		} else if len(words) == 0 || !slices.Contains(daemons, words[0]) {
			return fmt.Errorf("Usage: %s", c.usage)
		}
		values, err := c.settings("lsf.conf")
		if err == nil && words[0] == "lim" {
			// Its clients need the key, and go by it only for -M. Those of mbd would scale rusage too.
			values["LSF_UNIT_FOR_LIMITS"] = c.unitOfLimits()
		}
		if err != nil || c.asJSON {
			return printJSON(c, []map[string]string{values}, err)
		}
		c.printSettings(strings.ToUpper(words[0]), values)
		return nil
	}
}

func lsadmin(c *invocation) error {
	if len(c.args) > 0 && c.args[0] == "showconf" {
		c.args = c.args[1:]
	} else if len(c.args) > 0 && !option.Begins(c.args[0]) {
		return errors.New(c.args[0] + `: There is no LIM or RES to control; "badmin reconfig" puts all files in force`)
	}
	return showconf("lim")(c)
}

func bparams(c *invocation) error {
	var all bool
	extra, err := c.parseListing(option.Table{
		option.Flag("a", "every parameter in effect", &all), option.Flag("l", "the same", &all),
	})
	if err != nil {
		return err
	} else if len(extra) > 0 {
		return fmt.Errorf("Usage: %s", c.usage)
	}
	switch values, err := c.settings("lsb.params"); {
	case err != nil || c.asJSON:
		return printJSON(c, []map[string]string{values}, err)
	case all:
		c.printSettings("lsb.params", values)
	default:
		c.printf("Default Queues:  %s\nJob Dispatch Interval:  0 seconds\nJob Checking Interval:  0 seconds\nJob "+
			"Accepting Interval:  0 seconds", values["DEFAULT_QUEUE"])
	}
	return nil
}

// siteSetting returns a value of lsf.conf. With no daemon there are none, which the first request will say.
func (c *invocation) siteSetting(name string) string {
	if c.site == nil {
		c.site, _ = c.settings("lsf.conf")
	}
	return c.site[name]
}

// variable returns one that lsf.conf may set too. The environment's wins.
func (c *invocation) variable(name string) string {
	return cmp.Or(os.Getenv(name), c.siteSetting(name))
}

// jobEnviron is the environment that jobs are submitted with. Their hosts look for LSB_JOB_REPORT_MAIL only there.
func (c *invocation) jobEnviron() []string {
	const name = "LSB_JOB_REPORT_MAIL"
	if !isSet(name) && c.siteSetting(name) != "" {
		return append(os.Environ(), name+"="+c.siteSetting(name))
	}
	return os.Environ()
}

// flag returns a variable that is Y or N, or else usual.
func (c *invocation) flag(name string, usual bool) bool {
	switch value := c.variable(name); strings.ToUpper(value) {
	case "Y", "YES", "1":
		return true
	case "N", "NO", "0":
		return false
	case "":
	default:
		c.notef("%s is %q, and has no effect; give Y or N.", name, value)
	}
	return usual
}

// count returns a variable that is a positive number, or else 0.
func (c *invocation) count(name string) int {
	value := c.variable(name)
	n, err := strconv.ParseUint(cmp.Or(value, "0"), 10, 20)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		c.notef("%s is %q, and has no effect; give a positive integer.", name, value)
	}
	return int(n)
}

// isSet is for the variables whose value does not matter.
func isSet(name string) bool {
	_, set := os.LookupEnv(name)
	return set
}

// notef keeps a warning for the end, since some clients merge the streams and read the first line.
func (c *invocation) notef(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func (c *invocation) printNotes() {
	for _, note := range c.notes {
		c.warnf("Warning: %s", note)
	}
	c.notes = nil
}

// progressf tells how far a job is that bsub waits for.
func (c *invocation) progressf(format string, args ...any) {
	if !c.quiet && !isSet("BSUB_QUIET") {
		c.warnf(format, args...)
	}
}

// unitOfLimits is KB if lsf.conf names no unit, as in a cluster that has LSF's own.
func (c *invocation) unitOfLimits() string {
	return cmp.Or(c.siteSetting("LSF_UNIT_FOR_LIMITS"), "KB")
}

// noteOwnUnit is for a user whose bare sizes would mean something else than they think.
func (c *invocation) noteOwnUnit() {
	const name = "LSF_UNIT_FOR_LIMITS"
	own, clusters := os.Getenv(name), c.unitOfLimits()
	if own != "" && len(c.site) > 0 && !strings.EqualFold(own[:1], clusters[:1]) {
		c.notef("%s=%s in the environment has no effect: the cluster's is %s. Give sizes with their unit.",
			name, own, clusters)
	}
}
