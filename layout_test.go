package scoria_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const module = "github.com/scoria-sched/scoria/"

// helpers wrap the machine or hold a small data structure, and know nothing of
// scheduling. The daemons' packages may use them.
const helpers = " internal/sys/peercred internal/sys/hook internal/sys/mailbox internal/sys/nss " +
	"internal/sys/heap internal/sys/ration internal/sys/retry internal/sys/spare internal/sys/statedir"

// services are the master's service and its subjects, each of which may import serviceBase.
const (
	services = "internal/master/service internal/master/service/auth internal/master/service/cluster " +
		"internal/master/service/forecasts internal/master/service/jobs internal/master/service/listing " +
		"internal/master/service/transfer"
	serviceBase = "api scheduler scheduler/model internal/master/pipeline internal/master/service " +
		"internal/ledger internal/sim/forecast"
)

// mayImport says which of our folders each may import, beside its own
// subfolders. A folder that is not listed goes by the nearest above it.
var mayImport = map[string]string{
	"fairshare":           "",
	"scheduler/model":     "api",
	"scheduler":           "api scheduler/model fairshare internal/text/spelling", // and its own layout_test.go
	"conf":                "scheduler scheduler/model fairshare internal/text internal/text/spelling",
	"storage":             "scheduler/model internal/wire",
	"transport":           "scheduler/model internal/wire internal/sys/mailbox internal/sys/retry",
	"api":                 "",
	"bench":               "*",
	"internal/ledger":     "api scheduler/model",
	"internal/ledger/fit": "api",
	"internal/wire":       "scheduler/model internal/sys/spare",
	"internal/master": "internal/master/pipeline api conf fairshare scheduler scheduler/model storage transport " +
		"internal/web/dashboard internal/master/launcher internal/sys/mail internal/provider " +
		"internal/ledger internal/text/spelling internal/web internal/wire " + services + helpers,
	"internal/master/pipeline":        "scheduler scheduler/model internal/wire",
	"internal/master/service":         serviceBase + " internal/sys/ration",
	"internal/master/service/auth":    serviceBase + " transport",
	"internal/master/service/cluster": serviceBase + " fairshare internal/text/spelling",
	"internal/master/service/listing": serviceBase +
		" internal/master/service/cluster internal/master/service/forecasts",
	"internal/master/service/forecasts": serviceBase,
	"internal/master/service/jobs": serviceBase + " internal/master/service/cluster internal/master/service/listing " +
		"internal/master/service/forecasts",
	"internal/agent": "scheduler/model transport api internal/sys/nvidia internal/sys/topology" + helpers,
	"internal/agent/supervisor": "scheduler/model transport api internal/sys/cgroup internal/sys/mail " +
		"internal/sys/nvidia internal/sys/topology internal/text internal/ledger/fit" + helpers,
	"internal/web":           "api internal/sys/peercred internal/sys/ration " + services,
	"internal/web/dashboard": "api internal/ledger/fit internal/text internal/web/chart internal/web " + services,
	"internal/web/chart":     "",
	"internal/lsf":           "api internal/text internal/text/manual internal/ledger/fit",
	"internal/text":          "",
	"internal/text/manual":   "",
	"internal/sys/links":     "",
	"internal/text/spelling": "",
	"internal/cli/doctor": "api internal/sys/links internal/sys/presence internal/agent/supervisor" +
		helpers,
	"internal/sys/presence": "api internal/sys/statedir",
	"internal/agent/host": "api scheduler/model transport internal/agent internal/sys/links " +
		"internal/sys/statedir internal/agent/supervisor",
	"internal/cli":             "*",
	"internal/sys/peercred":    "api internal/sys/ration internal/sys/statedir",
	"internal/provider/ec2":    "api internal/provider internal/sys/retry",
	"internal/sys/hook":        "internal/sys/nss",
	"internal/sys/cgroup":      "scheduler/model",
	"internal/sys/nvidia":      "scheduler/model",
	"internal/sys/topology":    "scheduler/model",
	"internal/sys/mail":        "scheduler/model",
	"internal/sys/mailbox":     "internal/sys/spare",
	"internal/sys/spare":       "",
	"internal/sys/heap":        "",
	"internal/sys/ration":      "",
	"internal/sys/retry":       "",
	"internal/sys/nss":         "",
	"internal/sys/statedir":    "",
	"internal/provider":        "api internal/sys/presence" + helpers,
	"internal/master/launcher": "scheduler scheduler/model internal/provider internal/text" + helpers,
	"internal/sim": "api conf scheduler scheduler/model internal/web/dashboard internal/text " +
		"internal/ledger internal/ledger/acct internal/sim/forecast",
	"internal/ledger/acct":             "api scheduler scheduler/model internal/text",
	"internal/master/service/transfer": serviceBase + " internal/ledger/acct",
	"internal/sim/forecast":            "scheduler scheduler/model",
	"internal/test/seeded":             "",
	"internal/test/golden":             "scheduler/model",
	"cmd/scoria":                       "internal/cli",
	"cmd/scoria-ec2":                   "internal/provider/ec2",
	"cmd/scoria-lsf":                   "internal/lsf",
}

// folderOf returns the row of mayImport that covers a package, or "".
func folderOf(pkg string) string {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if _, listed := mayImport[pkg]; listed {
			return pkg
		}
	}
	return ""
}

// eachFile visits every Go file.
func eachFile(t *testing.T, mode parser.Mode, visit func(file string, positions *token.FileSet, parsed *ast.File)) {
	t.Helper()
	seen := 0
	err := filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") {
			return err
		}
		positions := token.NewFileSet()
		parsed, err := parser.ParseFile(positions, file, nil, mode)
		if err == nil {
			seen++
			visit(file, positions, parsed)
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Fatalf("read %d files: %v", seen, err)
	}
}

// eachImport visits every import outside tests.
func eachImport(t *testing.T, visit func(file, folder, imported string)) {
	t.Helper()
	eachFile(t, parser.ImportsOnly, func(file string, _ *token.FileSet, parsed *ast.File) {
		if strings.HasSuffix(file, "_test.go") {
			return
		}
		for _, spec := range parsed.Imports {
			visit(file, folderOf(path.Dir(file)), strings.Trim(spec.Path.Value, `"`))
		}
	})
}

func TestFoldersImportOnlyWhatTheyMay(t *testing.T) {
	eachImport(t, func(file, folder, imported string) {
		pkg, ours := strings.CutPrefix(imported, module)
		switch allowed := append(strings.Fields(mayImport[folder]), folder); {
		case folder == "":
			t.Errorf("%s is in a folder that the table lacks", file)
		case ours && allowed[0] != "*" && !slices.Contains(allowed, folderOf(pkg)):
			t.Errorf("%s imports %s", file, pkg)
		}
	})
}

func TestTheThinBinaryStaysThin(t *testing.T) {
	thin := []string{
		"api", "internal/lsf", "internal/ledger/fit", "internal/text", "internal/text/manual", "cmd/scoria-lsf",
	}
	// These add next to nothing to its size and its start-up.
	cheap := []string{
		"golang.org/x/term", "github.com/creack/pty",
		"golang.org/x/text/encoding/unicode", "golang.org/x/text/transform",
	}
	eachImport(t, func(file, folder, imported string) {
		host, _, _ := strings.Cut(imported, "/")
		library := strings.Contains(host, ".") && !strings.HasPrefix(imported, module)
		if library && slices.Contains(thin, folder) && !slices.Contains(cheap, imported) {
			t.Errorf("%s imports %s, which every bsub would have to load", file, imported)
		}
	})
}

func TestOnlyItsOwnBinaryLinksTheAWSSDK(t *testing.T) {
	eachImport(t, func(file, folder, imported string) {
		bringsSDK := strings.HasPrefix(imported, "github.com/aws/") ||
			strings.HasPrefix(imported, module+"internal/provider/ec2")
		if bringsSDK && folder != "internal/provider/ec2" && folder != "cmd/scoria-ec2" {
			t.Errorf("%s imports %s, which is for scoria-ec2 alone", file, imported)
		}
	})
}

func TestTheServiceKnowsNoHTTP(t *testing.T) {
	eachImport(t, func(file, folder, imported string) {
		isHTTP := strings.HasPrefix(imported, "net/http") || strings.HasPrefix(imported, module+"internal/web")
		if isHTTP && strings.HasPrefix(folder, "internal/master/service") {
			t.Errorf("%s imports %s", file, imported)
		}
	})
}

func TestTheCoreIsPure(t *testing.T) {
	impureImport := regexp.MustCompile(`^(os|net|sync|log|context|syscall|math/rand|crypto/rand)(/|$)`)
	impureCode := regexp.MustCompile(
		`(?m)\btime\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)\(|^\s*go\s`)
	eachImport(t, func(file, folder, imported string) {
		if folder != "fairshare" && folder != "internal/text/spelling" && !strings.HasPrefix(folder, "scheduler") {
			return
		}
		source, err := os.ReadFile(file)
		if err != nil || impureImport.MatchString(imported) || impureCode.Match(source) {
			t.Errorf("%s imports %s, reads a clock or starts a goroutine (%v)", file, imported, err)
		}
	})
}

// A reader who skims takes an initialiser for a part of the condition.
func TestNoInitialiserHidesASideEffect(t *testing.T) {
	eachFile(t, parser.SkipObjectResolution, func(file string, positions *token.FileSet, parsed *ast.File) {
		for node := range ast.Preorder(parsed) {
			var initialiser ast.Stmt
			var condition ast.Expr
			switch s := node.(type) {
			case *ast.IfStmt:
				initialiser = s.Init
				condition = s.Cond
			case *ast.SwitchStmt:
				initialiser = s.Init
				condition = s.Tag
			case *ast.TypeSwitchStmt:
				initialiser = s.Init
			}
			if initialiser != nil && !isPlain(initialiser, condition) {
				t.Errorf("%s: make the initialiser a statement of its own", positions.Position(node.Pos()))
			}
		}
	})
}

// isPlain reports whether an initialiser declares variables, or assigns an error that the condition tests.
func isPlain(initialiser ast.Stmt, condition ast.Expr) bool {
	assignment, ok := initialiser.(*ast.AssignStmt)
	if !ok || assignment.Tok == token.DEFINE {
		return ok
	}
	last := types.ExprString(assignment.Lhs[len(assignment.Lhs)-1])
	return condition != nil && strings.HasSuffix(strings.ToLower(last), "err") &&
		strings.Contains(types.ExprString(condition), last)
}

// Neither package may import the other.
func TestTheAPIAndTheDaemonsNameOneVersion(t *testing.T) {
	if api.Version != model.Release {
		t.Errorf("%s and %s", api.Version, model.Release)
	}
}
