package jobs

import (
	"encoding/binary"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// packedTexts has a job's model.PerJobTexts in one allocation, as a piece for each. It ends with the last that is not
// the template's.
//
// A regression's paths begin as the template's do, or as the job's own directory does. Such a head is not kept again.
type packedTexts string

// piece is one text. Packed, it is a varint of the head's length and source, and unless the whole text is the
// template's, a varint of the tail's length and the tail.
type piece struct {
	source source
	head   int
	tail   string
}

// source is where the head of a text is to be found.
type source uint64

const (
	wholeOfTemplate source = iota
	headOfTemplate
	// headOfEarlier is of the last text before it that is not the template's.
	headOfEarlier
	sourceBits = 2
)

// shortestHead is worth the allocation that joins it to its tail.
const shortestHead = 24

func pack(own, template *model.PerJobTexts) packedTexts {
	packed := make([]byte, 0, 512)
	end := 0
	earlier := ""
	for i, text := range own {
		if text == template[i] {
			packed = append(packed, byte(wholeOfTemplate))
			continue
		}
		p := piece{source: headOfTemplate, tail: text}
		if i > 0 { // dependencies keep the name, which is the first
			p = abbreviate(text, template[i], earlier)
		}
		packed = binary.AppendUvarint(packed, uint64(p.head)<<sourceBits|uint64(p.source))
		packed = binary.AppendUvarint(packed, uint64(len(p.tail)))
		packed = append(packed, p.tail...)
		end = len(packed)
		earlier = text
	}
	return packedTexts(packed[:end])
}

func abbreviate(text, usual, earlier string) piece {
	p := piece{source: headOfTemplate, head: model.CommonPrefix(text, usual)}
	if head := model.CommonPrefix(text, earlier); head > p.head {
		p = piece{source: headOfEarlier, head: head}
	}
	if p.head < shortestHead {
		p.head = 0
	}
	p.tail = text[p.head:]
	return p
}

// cut returns the first piece, and those after it.
func (t packedTexts) cut() (first piece, rest packedTexts) {
	if t == "" {
		return piece{}, ""
	}
	tag, rest := t.cutNumber()
	first = piece{source: source(tag & (1<<sourceBits - 1)), head: tag >> sourceBits}
	if first.source == wholeOfTemplate {
		return first, rest
	}
	length, rest := rest.cutNumber()
	first.tail = string(rest[:length])
	return first, rest[length:]
}

func (t packedTexts) cutNumber() (int, packedTexts) {
	number, size := binary.Uvarint([]byte(t[:min(len(t), binary.MaxVarintLen32)]))
	return int(number), t[size:]
}

// unpack changes the template's texts into the job's.
func (t packedTexts) unpack(texts *model.PerJobTexts) {
	earlier := ""
	for i := 0; t != ""; i++ {
		var p piece
		p, t = t.cut()
		switch p.source {
		case wholeOfTemplate:
			continue
		case headOfTemplate:
			texts[i] = texts[i][:p.head] + p.tail
		case headOfEarlier:
			texts[i] = earlier[:p.head] + p.tail
		}
		earlier = texts[i]
	}
}

// name returns the job's, and allocates nothing.
func (t packedTexts) name(usual string) string {
	if first, _ := t.cut(); first.source != wholeOfTemplate {
		return first.tail
	}
	return usual
}

// length returns that of all the job's texts together, and allocates nothing.
func (t packedTexts) length(template *model.PerJobTexts) (length int) {
	for _, usual := range template {
		var p piece
		p, t = t.cut()
		if p.source == wholeOfTemplate {
			length += len(usual)
		}
		length += p.head + len(p.tail)
	}
	return length
}
