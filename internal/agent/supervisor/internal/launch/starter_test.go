package launch

import (
	"os/exec"
	"testing"
)

func TestAStarterWrapsAllOfALine(t *testing.T) {
	for _, starter := range []string{"env X=y", "env X=y sh -c", "export X=y;", "export X=y &&"} {
		for line, want := range map[string]string{
			"printenv X":               "y\n",
			"printenv X; printenv X":   "y\ny\n",
			"true\nprintenv X":         "y\n",
			"cd / && pwd":              "/\n",
			"cd /":                     "",
			`echo "it's $X" # comment`: "it's y\n",
			"Z=z printenv Z X":         "z\ny\n",
			"true | printenv X":        "y\n",
		} {
			whole := startWith(starter, line, nil)
			if got, err := exec.Command(SystemShell, "-c", whole).CombinedOutput(); err != nil || string(got) != want {
				t.Errorf("%s prints %q (%v), want %q", whole, got, err, want)
			}
		}
	}
}

func TestAStarterIsGivenAPlainCommandAsItIs(t *testing.T) {
	for _, c := range []struct{ starter, line, want string }{
		{"mpirun -np 2", "./sim -n=3 'a b'", "mpirun -np 2 ./sim -n=3 'a b'"},
		{"first; %USRCMD; last", "a; b", "first; a; b; last"},
		{"nice", "module list", "nice " + shellFor([]string{"BASH_FUNC_module%%="}) + " -c 'module list'"},
	} {
		if got := startWith(c.starter, c.line, []string{"BASH_FUNC_module%%=() { :; }"}); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
