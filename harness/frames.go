package harness

import (
	"encoding/binary"
	"io"

	"github.com/docker/docker/pkg/stdcopy"
)

// stdoutFrames reads a container's stdout out of the engine's framed stream, and copies all else to
// stderr. [stdcopy.StdCopy] would need a goroutine of its own, and waking that slows every call.
type stdoutFrames struct {
	stream io.Reader
	stderr io.Writer
	left   int64 // of the current frame
}

func (f *stdoutFrames) Read(p []byte) (int, error) {
	for f.left == 0 {
		var header [8]byte // the stream's number, three zeros, and the length
		if _, err := io.ReadFull(f.stream, header[:]); err != nil {
			return 0, err
		}
		length := int64(binary.BigEndian.Uint32(header[4:]))
		if stdcopy.StdType(header[0]) == stdcopy.Stdout {
			f.left = length
		} else if _, err := io.CopyN(f.stderr, f.stream, length); err != nil {
			return 0, err
		}
	}
	n, err := f.stream.Read(p[:min(int64(len(p)), f.left)])
	f.left -= int64(n)
	return n, err
}
