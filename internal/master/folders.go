package master

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/master/mirror"
	"github.com/scoria-sched/scoria/internal/sys/hook"
)

// readFiles opens the configuration folder of the master with that peer address, or with none this one's.
func (m *master) readFiles(ctx context.Context, peer string) (files accepted, err error) {
	if peer != "" {
		data, err := m.member.ConfigurationOf(ctx, peer)
		if err == nil {
			err = json.Unmarshal(data, &files)
		}
		return files, err
	}
	if m.member.Peer() != "" {
		err = m.mirror().Check()
	}
	files.From = m.member.Address
	if err == nil {
		files.Source, err = conf.Open(m.confFolder())
	}
	return files, err
}

// readOwnFiles is the other end of readFiles.
func (m *master) readOwnFiles() ([]byte, error) {
	files, err := m.readFiles(context.Background(), "")
	if err != nil {
		return nil, err
	}
	files.Source.Parse(time.Now(), new(hook.Directory)) // only that finds which files there are to read
	return json.Marshal(files)
}

// mirror leaves a folder that --conf names to its owner.
func (m *master) mirror() mirror.Folder {
	return mirror.Folder{Path: m.confFolder(), Record: m.Dir.Path("master", mirroredFile), ReadOnly: m.Conf != ""}
}

// mirrorConfiguration keeps the folders of one of several masters up with what has been accepted on any.
func (m *master) mirrorConfiguration(ctx context.Context) {
	select {
	case <-m.grouped:
	case <-ctx.Done():
		return
	}
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	var last []byte
	var failure error
	for {
		note, _ := m.member.Note(acceptedNote) // a store that fails ends the master
		if isNew := !bytes.Equal(note, last); note != nil && (isNew || failure != nil) {
			last = note
			failure = m.copyAccepted(note)
			if failure != nil && isNew {
				m.Log.Warn("the configuration folder is not in step", "cause", failure)
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (m *master) copyAccepted(note []byte) error {
	var inForce accepted
	if err := json.Unmarshal(note, &inForce); err != nil {
		return err
	}
	return errors.Join(m.Dir.Publish(inForce.ClientFiles),
		m.mirror().Follow(inForce.Source.Files(), inForce.From == m.member.Address))
}
