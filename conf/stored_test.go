package conf_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/scoria-sched/scoria/conf"
)

func TestAStoredSourceGivesTheSameWhateverBecomesOfItsFolder(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("lsb.queues", "Begin Queue\nQUEUE_NAME = q\nEnd Queue\n")
	write("lsb.params", "")
	source, err := conf.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	want := source.Parse(mondayMorning, nil)
	stored := new(conf.Source)
	data, err := json.Marshal(source)
	for _, name := range []string{"lsb.queues", "lsb.params", "lsb.users"} {
		write(name, "Begin Nonsense")
	}
	if err != nil || json.Unmarshal(data, stored) != nil {
		t.Fatal(err)
	}
	if got := stored.Parse(mondayMorning, nil); got.Config == nil || !reflect.DeepEqual(got, want) ||
		!reflect.DeepEqual(stored.Files(), source.Files()) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
