package cgroup

import (
	"testing"

	"github.com/prometheus/procfs"
)

func TestOwnGroupsAreFoundInEachLayout(t *testing.T) {
	unified := func(root, at string) *procfs.MountInfo {
		return &procfs.MountInfo{Root: root, MountPoint: at, FSType: "cgroup2"}
	}
	legacy := func(controller string) *procfs.MountInfo {
		return &procfs.MountInfo{
			Root: "/", MountPoint: "/cg/" + controller, FSType: "cgroup",
			SuperOptions: map[string]string{controller: ""},
		}
	}
	in := func(path string) []procfs.Cgroup {
		return []procfs.Cgroup{
			{Path: path}, {HierarchyID: 4, Controllers: []string{"memory"}, Path: "/m"}, {
				HierarchyID: 5, Controllers: []string{"cpu"}, Path: "/c",
			},
		}
	}
	type mounts = []*procfs.MountInfo
	for name, c := range map[string]struct {
		mounts mounts
		own    []procfs.Cgroup
		want   Parent
	}{
		"version 2": {mounts{unified("/", "/cg")}, in("/a.service"), Parent{Unified: "/cg/a.service"}},
		"after a move": {
			mounts{unified("/", "/cg")}, in("/a.service/scoria-daemons"), Parent{Unified: "/cg/a.service"},
		},
		"hybrid": {
			mounts{legacy("cpu"), legacy("memory"), unified("/", "/cg/u")}, in("/"),
			Parent{Unified: "/cg/u", Memory: "/cg/memory/m"},
		},
		"version 1":      {mounts{legacy("memory")}, in("/"), Parent{Memory: "/cg/memory/m"}},
		"a container":    {mounts{unified("/pod", "/cg")}, in("/pod/x"), Parent{Unified: "/cg/x"}},
		"another's tree": {mounts{unified("/pod", "/cg")}, in("/podium"), Parent{}},
		"none":           {nil, in("/"), Parent{}},
	} {
		if got := locate(c.mounts, c.own); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
