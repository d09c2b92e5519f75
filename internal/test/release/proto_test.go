package release_test

import (
	"fmt"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	_ "github.com/scoria-sched/scoria/internal/wire" // it registers scoria.proto
)

func TestProtobufFieldsAreKept(t *testing.T) {
	var lines []string
	protoregistry.GlobalFiles.RangeFilesByPackage("scoria", func(file protoreflect.FileDescriptor) bool {
		lines = append(lines, spellMessages(file.Messages())...)
		return true
	})
	hold(t, "proto", lines)
}

// spellMessages includes nested ones, and so the keys and values of maps.
func spellMessages(messages protoreflect.MessageDescriptors) (lines []string) {
	for i := range messages.Len() {
		message := messages.Get(i)
		for j := range message.Fields().Len() {
			field := message.Fields().Get(j)
			line := fmt.Sprintf("%s = %d %s %s", field.FullName(), field.Number(), field.Cardinality(), field.Kind())
			if field.Message() != nil {
				line += " " + string(field.Message().FullName())
			}
			if field.ContainingOneof() != nil {
				line += ", one of " + string(field.ContainingOneof().Name())
			}
			lines = append(lines, line)
		}
		lines = append(lines, spellMessages(message.Messages())...)
	}
	return lines
}
