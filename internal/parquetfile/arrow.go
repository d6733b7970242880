package parquetfile

import (
	"bytes"
	"encoding/base64"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// Durations returns the unit of each column that Arrow wrote as a duration, as pandas does a timedelta.
// Parquet has no such type, so the column is bare integers, and only Arrow's own schema in the metadata has the unit.
// That is a FlatBuffers message, defined by Message.fbs and Schema.fbs of the Arrow format.
// A damaged one panics, like a damaged page: see [Recover].
func Durations(file *parquet.File) map[string]string {
	const (
		lengthBytes = 4
		// Each field's place in its table.
		messageHeader, schemaFields, fieldName, fieldKind, fieldType, durationUnit = 2, 1, 0, 2, 3, 0

		durationKind, milliseconds = 18, 1
	)
	encoded, _ := file.Lookup("ARROW:schema")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 {
		return nil
	}
	data = bytes.TrimPrefix(data, []byte("\xff\xff\xff\xff"))[lengthBytes:] // older writers leave out the marker
	slot := func(place flatbuffers.VOffsetT) flatbuffers.VOffsetT { return 4 + 2*place }
	offset := func(t *flatbuffers.Table, place flatbuffers.VOffsetT) flatbuffers.UOffsetT {
		return flatbuffers.UOffsetT(t.Offset(slot(place)))
	}
	var schema, duration flatbuffers.Table
	message := &flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
	message.Union(&schema, offset(message, messageHeader))
	fields, found := offset(&schema, schemaFields), map[string]string{}
	for i := range flatbuffers.UOffsetT(schema.VectorLen(fields)) {
		field := &flatbuffers.Table{Bytes: data, Pos: schema.Indirect(schema.Vector(fields) + 4*i)}
		if field.GetByteSlot(slot(fieldKind), 0) == durationKind {
			field.Union(&duration, offset(field, fieldType))
			unit := duration.GetInt16Slot(slot(durationUnit), milliseconds)
			found[string(field.ByteVector(field.Pos+offset(field, fieldName)))] = []string{"s", "ms", "us", "ns"}[unit]
		}
	}
	return found
}
