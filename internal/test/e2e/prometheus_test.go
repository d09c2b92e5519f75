package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestARealPrometheusTakesTheMetricsAndTheExamples(t *testing.T) {
	t.Parallel()
	s, address := newBusySite(t, "")
	if s.run("", "prometheus --version && promtool --version").status != 0 {
		t.Skip("there is no Prometheus")
	}
	get := func(url string) []byte {
		response, err := http.Get(url)
		if err != nil {
			return nil
		}
		defer response.Body.Close()
		return must(io.ReadAll(response.Body))
	}
	s.output("printf 'Begin InstanceType\\nNAME SLOTS MEM\\nsmall 1 1GB\\nEnd InstanceType\\nBegin Pool\\nNAME = " +
		"spare\\nQUEUE = short\\n" +
		"PROVIDER = local\\nINSTANCE_TYPES = small\\nMAX_COUNT = 1\\nEnd Pool\\n' >conf/lsb.pools && badmin reconfig")
	metrics := get(address + "/metrics")
	must(0, os.WriteFile(filepath.Join(s.dir, "metrics"), metrics, 0o644))
	must(0, os.WriteFile(filepath.Join(s.dir, "prometheus.yml"), fmt.Appendf(nil, `
rule_files: [%q]
scrape_configs: [{job_name: scoria, scrape_interval: 100ms, static_configs: [{targets: [%q]}]}]
`, binary("alerts.yml"), strings.TrimPrefix(address, "http://")), 0o644))
	s.output("promtool check metrics <metrics && promtool check config prometheus.yml")
	examples := s.output("cat " + binary("alerts.yml") + " " + binary("grafana.json"))
	for _, name := range regexp.MustCompile(`scoria_\w+`).FindAllString(examples, -1) {
		if !regexp.MustCompile(`(?m)^` + name + `[{ ]`).Match(metrics) {
			t.Errorf("the examples name %s, which is not served", name)
		}
	}

	free := must(net.Listen("tcp", "127.0.0.1:0"))
	must(0, free.Close())
	s.program = "prometheus"
	s.launch("prometheus", "",
		"--config.file=prometheus.yml --storage.tsdb.path=tsdb --web.listen-address="+free.Addr().String())
	query := func(expression string) string {
		return string(get("http://" + free.Addr().String() + "/api/v1/query?query=" + url.QueryEscape(expression)))
	}
	if !eventually(func() bool { return strings.Contains(query(`sum(scoria_jobs{state="waiting"})`), `,"119"]`) }) {
		t.Fatalf("it never had the waiting jobs\n%s", s.logs())
	}
	var grafana struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(0, json.Unmarshal(must(os.ReadFile(binary("grafana.json"))), &grafana))
	for _, panel := range grafana.Panels {
		for _, target := range panel.Targets {
			var answer string
			if !eventually(func() bool {
				answer = query(strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
				return strings.Contains(answer, `"value"`)
			}) {
				t.Fatalf("%s gives %s", target.Expr, answer)
			}
		}
	}
}

func TestEachAlertFiresWhenItShouldAndOnlyThen(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("there is no Prometheus")
	}
	const cases = "testdata/alerts_test.yml"
	if out, err := exec.Command("promtool", "test", "rules", cases).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	rules := string(must(os.ReadFile(binary("alerts.yml"))))
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1) {
		if !strings.Contains(string(must(os.ReadFile(cases))), `"`+alert[1]+`"`) {
			t.Errorf("no case has %s fire", alert[1])
		}
	}
}
